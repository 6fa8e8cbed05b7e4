#include "cli/server_choice.h"
#include "cli/open.h"
#include "record/live/servers.h"
#include <string.h>
#include <unistd.h>

static bool describe_servers(sd_listening_servers *servers, sd_notes *lines, struct sd_error *err)
{
    sd_list_servers(servers);
    SD_EACH (server, *servers)
        sd_note(lines, "%-16s pid %-8d %s", server->process.name, server->process.pid,
                sd_buffer_text(&server->places));
    return servers->count ||
           sd_fail(err, "no server is listening%s", geteuid() ? " that you may see: try sudo" : "");
}

/* A name still holds after a restart, so it is better than a pid wherever it is clear. */
static char *word_for(const struct sd_proc_thread *chosen)
{
    size_t namesakes = 0;
    SD_SCOPED sd_pids family = {0}, all = {0};
    SD_PUSH(family, chosen->pid);
    sd_add_descendants(&family);
    sd_list_processes(&all);
    SD_EACH (pid, all) {
        struct sd_proc_thread other;
        namesakes += sd_read_task(*pid, *pid, &other) && !strcmp(other.name, chosen->name) &&
                     !sd_pids_hold(&family, *pid);
    }
    bool is_clear = !namesakes && !strchr(chosen->name, ',') &&
                    chosen->name[strspn(chosen->name, "0123456789")];
    return is_clear ? sd_strdup(chosen->name) : sd_format("%d", chosen->pid);
}

char *sd_pick_server(const struct sd_arguments *arguments, struct sd_error *err)
{
    SD_SCOPED_BY(sd_listening_servers_free) sd_listening_servers servers = {0};
    SD_SCOPED_BY(sd_notes_free) sd_notes lines = {0};
    if (!describe_servers(&servers, &lines, err))
        return NULL;
    struct sd_tui_setup setup = sd_screens_setup(arguments);
    uint32_t choice =
        sd_tui_choose(&setup, "Which server?", (const char *const *)lines.at, lines.count);
    if (choice != SD_NONE)
        return word_for(&servers.at[choice].process);
    sd_fail(err, "no server was chosen");
    return NULL;
}

bool sd_print_servers(struct sd_error *err)
{
    SD_SCOPED_BY(sd_listening_servers_free) sd_listening_servers servers = {0};
    SD_SCOPED_BY(sd_notes_free) sd_notes lines = {0};
    if (!describe_servers(&servers, &lines, err))
        return false;
    SD_EACH (line, lines)
        sd_print(stdout, "%s\n", *line);
    sd_print(stderr, "To record one of these: spandiff live NAME\n");
    return true;
}
