#include "core/compare/abnormal.h"

void sd_find_abnormal(const struct sd_group *group, const struct sd_tree *tree,
                      struct sd_abnormal *abnormal)
{
    (void)tree;
    *abnormal = (struct sd_abnormal){.slow = SD_NEW(bool, group->incident->spans.requests.count)};
}
