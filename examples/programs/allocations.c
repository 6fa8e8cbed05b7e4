/* Who allocates? Three functions each lead by another measure: the bytes allocated, the bytes at
 * the peak, and the bytes never freed. With the argument "bad", it also frees wrongly.
 *
 *   cc -g allocations.c -o allocations
 *   spandiff record --heap -o heap.tar.zst -- ./allocations bad
 *   spandiff heap heap.tar.zst
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 20000, REPLY_BYTES = 1000, INDEX_BYTES = 4 << 20, SESSION_EVERY = 1000 };

struct session {
    char *user;
    long visits[7];
};

static void *checked(void *block)
{
    if (!block)
        abort();
    return block;
}

static void format_reply(int number)
{
    char *reply = checked(malloc(REPLY_BYTES));
    snprintf(reply, REPLY_BYTES, "reply %d", number);
    free(reply);
}

static void build_index(void)
{
    char *index = checked(calloc(INDEX_BYTES / 2, 1));
    index = checked(realloc(index, INDEX_BYTES));
    free(index);
}

static struct session *open_session(const char *user)
{
    struct session *session = checked(malloc(sizeof *session));
    session->user = checked(strdup(user));
    return session;
}

static void close_session(struct session *session)
{
    free(session); /* forgets session->user */
}

static void free_wrongly(void)
{
    struct session *volatile session = open_session("twice");
    close_session(session);
    close_session(session);

    char *text = checked(malloc(32));
    char *volatile middle = text + 16;
    free(middle);
}

int main(int count, char **arguments)
{
    build_index();
    for (int i = 0; i < REQUESTS; i++) {
        format_reply(i);
        if (i % SESSION_EVERY == 0)
            close_session(open_session("a visitor"));
    }
    if (count > 1 && strcmp(arguments[1], "bad") == 0)
        free_wrongly();
    puts("done");
    return 0;
}
