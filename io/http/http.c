#include "io/http/http.h"

#ifdef HAVE_LIBCURL
#include "core/base/timestamp.h"
#include "io/system/library.h"
#include <ctype.h>
#include <curl/curl.h>
#include <string.h>
#include <time.h>

/* As macros, these would call the functions directly. */
#undef curl_easy_getinfo
#undef curl_easy_setopt

#define FUNCTIONS(X)            \
    X(curl_easy_cleanup)        \
    X(curl_easy_getinfo)        \
    X(curl_easy_init)           \
    X(curl_easy_setopt)         \
    X(curl_easy_strerror)       \
    X(curl_global_cleanup)      \
    X(curl_global_init)         \
    X(curl_multi_add_handle)    \
    X(curl_multi_cleanup)       \
    X(curl_multi_info_read)     \
    X(curl_multi_init)          \
    X(curl_multi_perform)       \
    X(curl_multi_poll)          \
    X(curl_multi_remove_handle) \
    X(curl_slist_append)        \
    X(curl_slist_free_all)
SD_LIBRARY(SD_LIBCURL_FILE, FUNCTIONS);

#define MAX_REDIRECTS 10
#define MAX_QUOTED_BYTES 400
#define MAX_ERROR_BODY_BYTES ((size_t)1 << 20)
#define FIRST_PAUSE_NS (250 * SD_MS)
#define LONGEST_PAUSE_SECONDS 120
#define POLL_MS 50

struct transfer {
    struct sd_http *http;
    struct sd_http_request request; /* its strings are the three below */
    char *url, *body, *content_type;
    CURL *easy;
    struct curl_slist *headers;
    char curl_error[CURL_ERROR_SIZE];
    struct sd_http_reply reply;
    struct sd_http_reply *kept; /* for sd_http_send: gets the reply, in place of `done` */
    unsigned tries, redirects;
    int64_t heard_ns;
    bool foreign;   /* redirected to another origin */
    bool delivered; /* `receive` has had bytes */
    bool stopped;   /* by us; reply.error says why */
};

struct sd_http {
    struct sd_http_options options;
    CURLM *multi;
    SD_VEC(struct transfer *) waiting, running;
    size_t next_waiting;
    int64_t paused_until_ns; /* all requests wait: it is the server that is overloaded */
    char *given_up;
};

static const struct sd_credentials no_credentials;

static bool has_line_break(const char *text)
{
    return text && strpbrk(text, "\r\n");
}

struct sd_http *sd_http_new(const struct sd_http_options *options, struct sd_error *err)
{
    const struct sd_credentials *credentials =
        options->credentials ? options->credentials : &no_credentials;
    if (has_line_break(credentials->token) || has_line_break(credentials->tenant)) {
        sd_fail(err, "the token or the tenant holds a line break");
        return NULL;
    }
    if (!sd_library_load(&lib.library, "a URL", err))
        return NULL;
    if (lib.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        sd_fail(err, "libcurl cannot start");
        return NULL;
    }
    struct sd_http *http = SD_NEW(struct sd_http, 1);
    http->options = *options;
    http->options.credentials = credentials;
    http->options.parallel = SD_MAX(options->parallel, 1);
    if (options->timeout_ns <= 0)
        http->options.timeout_ns = 60 * SD_SECOND;
    if (!(http->multi = lib.curl_multi_init()))
        sd_out_of_memory();
    return http;
}

void sd_http_free(struct sd_http *http)
{
    if (!http)
        return;
    lib.curl_multi_cleanup(http->multi);
    SD_FREE(http->waiting);
    SD_FREE(http->running);
    free(http->given_up);
    free(http);
    lib.curl_global_cleanup();
}

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct sd_http_reply *reply = &transfer->reply;
    size_t length = size * count;
    lib.curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    if (!sd_http_succeeded(reply)) {
        sd_append(&reply->body, bytes, SD_MIN(length, MAX_ERROR_BODY_BYTES - reply->body.count));
    } else if (transfer->request.receive) {
        transfer->delivered = true;
        transfer->stopped =
            !transfer->request.receive(transfer->request.context, bytes, length, &reply->error);
    } else if (length > SD_MAX_REPLY_BYTES - reply->body.count) {
        transfer->stopped = true;
        sd_fail(&reply->error, "the reply is larger than %s", sd_bytes(SD_MAX_REPLY_BYTES).text);
    } else {
        sd_append(&reply->body, bytes, length);
    }
    transfer->heard_ns = sd_monotonic_ns();
    return transfer->stopped ? 0 : length;
}

static void add_header(struct transfer *transfer, const char *start, const char *value)
{
    if (!value)
        return;
    SD_SCOPED char *line = sd_format("%s%s", start, value);
    if (!(transfer->headers = lib.curl_slist_append(transfer->headers, line)))
        sd_out_of_memory();
}

static void add_credentials(struct transfer *transfer)
{
    const struct sd_http_options *options = &transfer->http->options;
    const struct sd_credentials *credentials = options->credentials;
    CURL *easy = transfer->easy;
    add_header(transfer, "Authorization: Bearer ", credentials->token);
    add_header(transfer, "X-Scope-OrgID: ", credentials->tenant);
    SD_EACH (header, credentials->headers)
        add_header(transfer, "", *header);
    lib.curl_easy_setopt(easy, CURLOPT_USERNAME, credentials->user);
    lib.curl_easy_setopt(easy, CURLOPT_PASSWORD, credentials->password);
    lib.curl_easy_setopt(easy, CURLOPT_SSLCERT, credentials->certificate);
    lib.curl_easy_setopt(easy, CURLOPT_SSLKEY, credentials->key);
    if (options->netrc && !credentials->password) {
        lib.curl_easy_setopt(easy, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
        lib.curl_easy_setopt(easy, CURLOPT_NETRC_FILE, getenv("NETRC"));
    }
}

static void start(struct transfer *transfer)
{
    struct sd_http *http = transfer->http;
    CURL *easy = transfer->easy = lib.curl_easy_init();
    if (!easy)
        sd_out_of_memory();
    lib.curl_easy_setopt(easy, CURLOPT_URL, transfer->url);
    lib.curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    lib.curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    lib.curl_easy_setopt(easy, CURLOPT_USERAGENT, "spandiff/" PACKAGE_VERSION);
    lib.curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    lib.curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_error);
    lib.curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    lib.curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    if (sd_url_is_loopback(transfer->url)) /* a proxy would read it, and reach its own machine */
        lib.curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (http->options.credentials->ca_file)
        lib.curl_easy_setopt(easy, CURLOPT_CAINFO, http->options.credentials->ca_file);
    if (transfer->body) {
        lib.curl_easy_setopt(easy, CURLOPT_POSTFIELDS, transfer->body);
        add_header(transfer, "Content-Type: ", transfer->content_type);
        add_header(transfer, "Expect:", "");
    }
    if (!transfer->foreign)
        add_credentials(transfer);
    lib.curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    transfer->reply.status = 0;
    transfer->reply.body.count = 0;
    transfer->heard_ns = sd_monotonic_ns();
    if (lib.curl_multi_add_handle(http->multi, easy) != CURLM_OK)
        sd_out_of_memory();
    SD_PUSH(http->running, transfer);
}

static void conclude(struct transfer *transfer)
{
    sd_buffer_text(&transfer->reply.body);
    if (transfer->kept) {
        *transfer->kept = transfer->reply;
    } else {
        transfer->request.done(transfer->request.context, &transfer->reply);
        SD_FREE(transfer->reply.body);
    }
    free(transfer->url);
    free(transfer->body);
    free(transfer->content_type);
    free(transfer);
}

static bool is_http(const struct sd_url *url)
{
    return strcmp(url->scheme, "http") == 0 || strcmp(url->scheme, "https") == 0;
}

/* Followed here, not by libcurl, which would carry our own headers and certificate along. */
static bool follow(struct transfer *transfer, const char *target)
{
    SD_SCOPED_BY(sd_url_free) struct sd_url from = {0}, to = {0};
    const char *refusal = NULL;
    if (!sd_url_split(transfer->url, &from) || !sd_url_split(target, &to) || !is_http(&to))
        refusal = "is not HTTP";
    else if (strcmp(from.scheme, "https") == 0 && strcmp(to.scheme, "https") != 0)
        refusal = "is not encrypted";
    else if (++transfer->redirects > MAX_REDIRECTS)
        refusal = "is one redirect too many";
    else if (strcmp(from.host, to.host) != 0 && transfer->body)
        refusal = "is another host";

    if (refusal) {
        SD_SCOPED char *shown = sd_url_shown(target);
        return sd_fail(&transfer->reply.error, "redirected to %s, which %s", shown, refusal);
    }
    transfer->foreign |= strcmp(from.host, to.host) != 0;
    free(transfer->url);
    transfer->url = sd_strdup(target);
    return true;
}

/* The start of the server's own words, on one line. A web page says nothing of use. */
static void explain_status(struct transfer *transfer)
{
    struct sd_http_reply *reply = &transfer->reply;
    SD_SCOPED sd_buffer words = {0};
    for (const char *c = sd_buffer_text(&reply->body); *c; c++) {
        if (!isspace((unsigned char)*c))
            SD_PUSH(words, *c);
        else if (words.count && c[1] && !isspace((unsigned char)c[1]))
            SD_PUSH(words, ' ');
    }
    sd_credentials_hide(transfer->http->options.credentials, &words);
    const char *text = *sd_buffer_text(&words) == '<' ? "" : words.at;
    const char *meaning = reply->status == 401   ? " (credentials are missing or wrong)"
                          : reply->status == 403 ? " (forbidden)"
                          : reply->status == 404 ? " (not found)"
                          : reply->status == 429 ? " (too many requests)"
                                                 : "";
    sd_fail(&reply->error, "HTTP %ld%s%s%.*s", reply->status, meaning, *text ? ": " : "",
            MAX_QUOTED_BYTES, text);
}

/* What timed out may still be running on the server, so a GET gets one more try, a POST none. */
static bool may_pass(const struct transfer *transfer, CURLcode result)
{
    long status = transfer->reply.status;
    if (transfer->request.starts_work)
        return status == 429 || status == 503;
    if (result == CURLE_OPERATION_TIMEDOUT)
        return !transfer->tries && !transfer->body;
    if (result == CURLE_OK)
        return status == 408 || status == 429 || (status >= 502 && status <= 504);
    return result == CURLE_PARTIAL_FILE || result == CURLE_GOT_NOTHING ||
           result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR || result == CURLE_HTTP2_STREAM;
}

static bool pause_for_retry(struct transfer *transfer)
{
    struct sd_http *http = transfer->http;
    if (transfer->delivered || transfer->tries >= http->options.retries)
        return false;
    curl_off_t seconds = 0;
    lib.curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > LONGEST_PAUSE_SECONDS) {
        sd_fail(&transfer->reply.error, "HTTP %ld: the server asks to wait %lld s",
                transfer->reply.status, (long long)seconds);
        return false;
    }
    int64_t pause =
        seconds > 0 ? seconds * SD_SECOND : FIRST_PAUSE_NS << SD_MIN(transfer->tries, 6);
    http->paused_until_ns = SD_MAX(http->paused_until_ns, sd_monotonic_ns() + pause);
    transfer->tries++;
    return true;
}

/* Fills the reply of a try that has ended. True if the request goes on. */
static bool judge(struct transfer *transfer, CURLcode result)
{
    struct sd_http_reply *reply = &transfer->reply;
    if (result != CURLE_OK) {
        reply->status = 0;
        if (transfer->stopped)
            return false;
        if (result == CURLE_OPERATION_TIMEDOUT)
            sd_fail(&reply->error, "no answer for %s",
                    sd_duration((double)transfer->http->options.timeout_ns).text);
        else
            sd_fail(&reply->error, "%s",
                    *transfer->curl_error ? transfer->curl_error : lib.curl_easy_strerror(result));
    } else {
        const char *target = NULL;
        lib.curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &reply->status);
        lib.curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &target);
        if (target)
            return follow(transfer, target);
        if (!sd_http_succeeded(reply))
            explain_status(transfer);
    }
    return may_pass(transfer, result) && pause_for_retry(transfer);
}

static void finish(struct transfer *transfer, CURLcode result)
{
    struct sd_http *http = transfer->http;
    bool goes_on = judge(transfer, result);
    lib.curl_multi_remove_handle(http->multi, transfer->easy);
    lib.curl_easy_cleanup(transfer->easy);
    lib.curl_slist_free_all(transfer->headers);
    transfer->headers = NULL;
    SD_EACH (running, http->running) {
        if (*running == transfer)
            *running = http->running.at[--http->running.count];
    }
    if (goes_on) /* ahead of the others, in the place that starting it left free */
        http->waiting.at[--http->next_waiting] = transfer;
    else
        conclude(transfer);
}

static bool is_cancelled(struct transfer *transfer)
{
    if (!transfer->request.cancel || !atomic_load(transfer->request.cancel))
        return false;
    sd_fail(&transfer->reply.error, "cancelled");
    return transfer->stopped = true;
}

static void start_waiting(struct sd_http *http)
{
    while (http->next_waiting < http->waiting.count &&
           http->running.count < http->options.parallel) {
        struct transfer *transfer = http->waiting.at[http->next_waiting];
        bool dropped = is_cancelled(transfer) || http->given_up;
        if (!dropped && sd_monotonic_ns() < http->paused_until_ns)
            return;
        http->next_waiting++;
        if (!dropped) {
            start(transfer);
            continue;
        }
        transfer->reply.status = 0;
        if (http->given_up)
            sd_fail(&transfer->reply.error, "%s", http->given_up);
        conclude(transfer);
    }
}

/* True if any request ended. */
static bool advance(struct sd_http *http)
{
    size_t before = http->running.count;
    int left;
    /* Before reading, so that time spent in `done` is no silence. */
    int64_t now = sd_monotonic_ns();
    lib.curl_multi_perform(http->multi, &left);
    for (CURLMsg *message; (message = lib.curl_multi_info_read(http->multi, &left));) {
        void *transfer = NULL;
        lib.curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(transfer, message->data.result);
    }
    for (size_t i = http->running.count; i-- > 0;) {
        struct transfer *transfer = http->running.at[i];
        if (is_cancelled(transfer) || now - transfer->heard_ns > http->options.timeout_ns)
            finish(transfer, CURLE_OPERATION_TIMEDOUT);
    }
    return http->running.count < before;
}

void sd_http_queue(struct sd_http *http, const struct sd_http_request *request)
{
    struct transfer *transfer = SD_NEW(struct transfer, 1);
    transfer->http = http;
    transfer->request = *request;
    transfer->url = sd_strdup(request->url);
    transfer->body = request->body ? sd_strdup(request->body) : NULL;
    transfer->content_type = request->content_type ? sd_strdup(request->content_type) : NULL;
    SD_PUSH(http->waiting, transfer);
}

void sd_http_run(struct sd_http *http)
{
    for (start_waiting(http); http->running.count || http->next_waiting < http->waiting.count;
         start_waiting(http)) {
        if (!advance(http))
            lib.curl_multi_poll(http->multi, NULL, 0, POLL_MS, NULL);
    }
    http->waiting.count = http->next_waiting = 0;
    free(http->given_up);
    http->given_up = NULL;
}

void sd_http_give_up(struct sd_http *http, const char *cause)
{
    if (!http->given_up)
        http->given_up = sd_strdup(cause);
}

bool sd_http_send(struct sd_http *http, const struct sd_http_request *request,
                  struct sd_http_reply *reply, struct sd_error *err)
{
    sd_http_queue(http, request);
    SD_LAST(http->waiting)->kept = reply;
    sd_http_run(http);
    return sd_http_succeeded(reply) || sd_fail(err, "%s", reply->error.cause);
}

#else /* No client can be made, so nothing after the first function is reached. */

struct sd_http *sd_http_new(const struct sd_http_options *options, struct sd_error *err)
{
    (void)options;
    sd_fail(err, "URLs need libcurl, and this spandiff was built without it");
    return NULL;
}

void sd_http_free(struct sd_http *http)
{
    (void)http;
}

bool sd_http_send(struct sd_http *http, const struct sd_http_request *request,
                  struct sd_http_reply *reply, struct sd_error *err)
{
    (void)http, (void)request, (void)reply;
    return sd_fail(err, "built without libcurl");
}

void sd_http_queue(struct sd_http *http, const struct sd_http_request *request)
{
    (void)http, (void)request;
}

void sd_http_run(struct sd_http *http)
{
    (void)http;
}

void sd_http_give_up(struct sd_http *http, const char *cause)
{
    (void)http, (void)cause;
}

#endif
