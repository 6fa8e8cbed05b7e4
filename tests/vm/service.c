/* A service for the virtual machine: two processes that export spans as OTLP/HTTP JSON.
 *
 *   service PORT SECONDS FAULT_AT
 *
 * "front" serves GET /item, which calls "lookup" in "store". From FAULT_AT seconds on, lookup waits
 * for a mutex that the thread cache-refresh holds. The time of that moment is printed. */
#include <arpa/inet.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SPANS = 1024, EXPORT_US = 250000, THINK_US = 18000, REFRESH_US = 3000, WORK = 30000 };
#define SECOND 1000000000L

struct span {
    long trace, id, parent, start_ns, end_ns;
    const char *name;
    int tid;
};

struct call {
    long trace, parent;
    bool faulty;
};

static struct span queue[MAX_SPANS];
static int queued, port;
static const char *service;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t export_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t refresh_wanted, refresh_begun;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static long around(long amount)
{
    return amount * (900 + lrand48() % 200) / 1000;
}

static void compute(void)
{
    for (volatile long left = around(WORK); left > 0; left--)
        continue;
}

static struct span begin(long trace, long parent, const char *name)
{
    return (struct span){trace, lrand48() + 1, parent, now_ns(), 0, name, gettid()};
}

static void end(struct span span)
{
    span.end_ns = now_ns();
    pthread_mutex_lock(&queue_lock);
    if (queued < MAX_SPANS)
        queue[queued++] = span;
    pthread_mutex_unlock(&queue_lock);
}

static void post(const char *body, size_t length)
{
    struct sockaddr_in to = {.sin_family = AF_INET,
                             .sin_port = htons((uint16_t)port),
                             .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    char reply[512];
    if (connect(fd, (struct sockaddr *)&to, sizeof to) == 0) {
        dprintf(fd,
                "POST /v1/traces HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: "
                "%zu\r\n\r\n%s",
                length, body);
        while (read(fd, reply, sizeof reply) > 0)
            continue;
    }
    close(fd);
}

static void print_span(FILE *out, const struct span *span)
{
    fprintf(out, "{\"traceId\":\"%032lx\",\"spanId\":\"%016lx\",", span->trace, span->id);
    if (span->parent)
        fprintf(out, "\"parentSpanId\":\"%016lx\",", span->parent);
    fprintf(out,
            "\"name\":\"%s\",\"startTimeUnixNano\":\"%ld\",\"endTimeUnixNano\":\"%ld\","
            "\"attributes\":[{\"key\":\"thread.id\",\"value\":{\"intValue\":%d}}]}",
            span->name, span->start_ns, span->end_ns, span->tid);
}

static void export_spans(void)
{
    static struct span batch[MAX_SPANS];
    pthread_mutex_lock(&export_lock);
    pthread_mutex_lock(&queue_lock);
    int count = queued;
    for (; queued > 0; queued--)
        batch[queued - 1] = queue[queued - 1];
    pthread_mutex_unlock(&queue_lock);

    char *body, host[64];
    size_t length;
    FILE *out = open_memstream(&body, &length);
    gethostname(host, sizeof host);
    fprintf(out,
            "{\"resourceSpans\":[{\"resource\":{\"attributes\":["
            "{\"key\":\"service.name\",\"value\":{\"stringValue\":\"%s\"}},"
            "{\"key\":\"host.name\",\"value\":{\"stringValue\":\"%s\"}},"
            "{\"key\":\"process.pid\",\"value\":{\"intValue\":%d}}]},\"scopeSpans\":[{\"spans\":[",
            service, host, getpid());
    for (int i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        print_span(out, &batch[i]);
    }
    fputs("]}]}]}", out);
    fclose(out);
    post(body, length);
    free(body);
    pthread_mutex_unlock(&export_lock);
}

static void *exporter(void *unused)
{
    prctl(PR_SET_NAME, "exporter");
    for (;;) {
        usleep(EXPORT_US);
        export_spans();
    }
    return unused;
}

static void *refresher(void *unused)
{
    prctl(PR_SET_NAME, "cache-refresh");
    for (;;) {
        sem_wait(&refresh_wanted);
        pthread_mutex_lock(&cache_lock);
        sem_post(&refresh_begun);
        usleep(REFRESH_US);
        pthread_mutex_unlock(&cache_lock);
    }
    return unused;
}

static void become(const char *name)
{
    pthread_t thread;
    service = name;
    prctl(PR_SET_NAME, name);
    srand48(now_ns() + getpid());
    pthread_create(&thread, NULL, exporter, NULL);
}

static void run_store(int caller)
{
    pthread_t thread;
    become("store");
    sem_init(&refresh_wanted, 0, 0);
    sem_init(&refresh_begun, 0, 0);
    pthread_create(&thread, NULL, refresher, NULL);
    for (struct call call; read(caller, &call, sizeof call) > 0;) {
        if (call.faulty) {
            sem_post(&refresh_wanted);
            sem_wait(&refresh_begun);
        }
        struct span lookup = begin(call.trace, call.parent, "lookup");
        pthread_mutex_lock(&cache_lock);
        compute();
        pthread_mutex_unlock(&cache_lock);
        end(lookup);
        send(caller, "", 1, MSG_NOSIGNAL);
    }
}

static void run_front(int store, long fault_ns, long end_ns)
{
    become("front");
    for (char reply; now_ns() < end_ns; usleep((useconds_t)around(THINK_US))) {
        struct span root = begin(lrand48() << 31 | lrand48(), 0, "GET /item");
        struct call call = {root.trace, root.id, root.start_ns >= fault_ns};
        compute();
        if (write(store, &call, sizeof call) < 0 || read(store, &reply, 1) != 1)
            break;
        struct span render = begin(root.trace, root.id, "render");
        compute();
        end(render);
        end(root);
    }
}

int main(int count, char **words)
{
    int ends[2];
    if (count != 4 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) < 0) {
        fputs("usage: service PORT SECONDS FAULT_AT\n", stderr);
        return 2;
    }
    port = atoi(words[1]);
    long end_ns = now_ns() + atol(words[2]) * SECOND, fault_ns = now_ns() + atol(words[3]) * SECOND;
    dprintf(STDOUT_FILENO, "%ld\n", fault_ns);
    bool is_store = fork() == 0;
    close(ends[is_store]);
    if (is_store)
        run_store(ends[0]);
    else
        run_front(ends[1], fault_ns, end_ns);
    close(ends[!is_store]);
    export_spans();
    wait(NULL);
    return 0;
}
