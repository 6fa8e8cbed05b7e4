#include "record/live/servers.h"
#include "core/base/chars.h"
#include "core/base/map.h"
#include "core/base/units.h"
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct listeners {
    struct sd_map namespaces, rows; /* by inode */
    SD_VEC(char *) places;
};

static void split_words(char *line, const char **words, size_t count)
{
    char *rest = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *word = strtok_r(i ? NULL : line, " \n", &rest);
        words[i] = word ? word : "";
    }
}

static void add_listener(struct listeners *all, const char *inode, char *place)
{
    *sd_map_slot(&all->rows, strtoull(inode, NULL, 10), 0) = (uint32_t)all->places.count;
    SD_PUSH(all->places, place);
}

/* proc_net(5) describes the columns. */
static void read_table(struct listeners *all, pid_t pid, const char *name)
{
    enum { TCP_ADDRESS = 1, TCP_STATE = 3, TCP_INODE = 9 };
    enum { UNIX_FLAGS = 3, UNIX_INODE = 6, UNIX_PATH };
    FILE *table = fopen(sd_label_of("/proc/%d/net/%s", pid, name).text, "re");
    bool is_unix = !strcmp(name, "unix");
    for (char line[512]; table && fgets(line, sizeof line, table);) {
        const char *words[TCP_INODE + 1];
        split_words(line, words, SD_LENGTH(words));
        const char *port = strchr(words[TCP_ADDRESS], ':');
        if (is_unix && !strcmp(words[UNIX_FLAGS], "00010000"))
            add_listener(all, words[UNIX_INODE], sd_strdup(words[UNIX_PATH]));
        else if (!is_unix && port && !strcmp(words[TCP_STATE], "0A"))
            add_listener(all, words[TCP_INODE], sd_format(":%lu", strtoul(port + 1, NULL, 16)));
    }
    if (table)
        fclose(table);
}

static void read_namespace(struct listeners *all, pid_t pid)
{
    struct stat info;
    if (stat(sd_label_of("/proc/%d/ns/net", pid).text, &info) != 0 ||
        !sd_map_is_new(&all->namespaces, info.st_ino, 0))
        return;
    read_table(all, pid, "tcp");
    read_table(all, pid, "tcp6");
    read_table(all, pid, "unix");
}

static void add_place(sd_listening_servers *servers, struct sd_proc_thread process,
                      const char *place)
{
    sd_climb_to_eldest(&process);
    size_t row = 0;
    while (row < servers->count && servers->at[row].process.pid != process.pid)
        row++;
    if (row == servers->count)
        SD_PUSH(*servers, (struct sd_listening_server){process});
    struct sd_listening_server *server = &servers->at[row];
    SD_SCOPED char *listed = sd_format(" %s ", sd_buffer_text(&server->places));
    SD_SCOPED char *spaced = sd_format(" %s ", place);
    if (!strstr(listed, spaced))
        sd_append_format(&server->places, "%s%s", server->places.count ? " " : "", place);
    server->on_network |= *place == ':';
}

static void read_descriptors(const struct listeners *all, const struct sd_proc_thread *process,
                             sd_listening_servers *servers)
{
    DIR *folder = opendir(sd_label_of("/proc/%d/fd", process->pid).text);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char target[40] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0 ||
            !SD_STARTS(sd_chars_of(target), "socket:["))
            continue;
        uint32_t row = sd_map_get(&all->rows, strtoull(target + strlen("socket:["), NULL, 10), 0);
        if (row != SD_NONE)
            add_place(servers, *process, all->places.at[row]);
    }
    if (folder)
        closedir(folder);
}

static int by_kind_and_name(const void *left, const void *right, void *context)
{
    const struct sd_listening_server *a = left, *b = right;
    (void)context;
    int order = a->on_network != b->on_network ? SD_ORDER(b->on_network, a->on_network)
                                               : strcmp(a->process.name, b->process.name);
    return order ? order : SD_ORDER(a->process.pid, b->process.pid);
}

void sd_list_servers(sd_listening_servers *servers)
{
    struct listeners all = {0};
    SD_SCOPED sd_pids pids = {0};
    sd_list_processes(&pids);
    SD_EACH (pid, pids) {
        struct sd_proc_thread process;
        /* init holds the sockets of the services that it starts on demand. */
        if (!sd_read_task(*pid, *pid, &process) || (*pid == 1 && !strcmp(process.name, "systemd")))
            continue;
        read_namespace(&all, *pid);
        read_descriptors(&all, &process, servers);
    }
    SD_SORT(*servers, by_kind_and_name, NULL);
    SD_EACH (place, all.places)
        free(*place);
    SD_FREE(all.places);
    sd_map_free(&all.namespaces);
    sd_map_free(&all.rows);
}

void sd_listening_servers_free(sd_listening_servers *servers)
{
    SD_EACH (server, *servers)
        SD_FREE(server->places);
    SD_FREE(*servers);
}
