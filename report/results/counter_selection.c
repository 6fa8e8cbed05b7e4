#include "core/base/timestamp.h"
#include "report/results/counters.h"
#include <math.h>

void sd_write_selection(FILE *out, const struct sd_counter_study *study)
{
    SD_EACH (group, study->groups)
        sd_print(out, "%s\n", sd_counter_name(study, group->representative));
}

static void add_number(struct sd_table_writer *table, double value)
{
    sd_cell(table, isfinite(value) ? sd_label_of("%.15g", value).text : "");
}

static void write_sample(struct sd_table_writer *table, const struct sd_counter_study *study,
                         const struct sd_workload *workload, size_t row)
{
    int64_t time_ns = workload->table->samples.at[row].time_ns;
    if (workload->table->clock == SD_EPOCH_TIME)
        sd_cell(table, sd_rfc3339(time_ns).text);
    else
        add_number(table, (double)time_ns / (workload->table->clock == SD_UNTIMED ? 1 : 1e9));
    if (study->workloads.count > 1)
        sd_cell(table, workload->label);
    SD_EACH (group, study->groups) {
        const struct sd_series *series = sd_workload_series(workload, group->representative);
        add_number(table, sd_series_value(series, (uint32_t)row));
    }
}

void sd_write_reduced_table(FILE *out, const struct sd_counter_study *study)
{
    struct sd_table_writer *table = sd_table_begin(out, SD_CSV);
    sd_table_heading(table, "time", false);
    if (study->workloads.count > 1)
        sd_table_heading(table, "workload", false);
    SD_EACH (group, study->groups)
        sd_table_heading(table, sd_counter_name(study, group->representative), false);
    for (size_t w = 0; w < study->workloads.count; w++) {
        const struct sd_workload *workload = &study->workloads.at[w];
        bool written = w && workload->table == workload[-1].table;
        for (size_t row = 0; !written && row < workload->table->samples.count; row++)
            write_sample(table, study, workload, row);
    }
    sd_table_end(table);
}
