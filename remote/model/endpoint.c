#include "remote/model/endpoint.h"
#include "core/base/chars.h"
#include "io/http/http.h"
#include "io/text/json_out.h"
#include "remote/model/stream.h"

#define HTTP_BAD_REQUEST 400

struct client {
    struct sd_model model;
    struct sd_http *http;
    struct sd_credentials credentials;
    char *base, *query; /* a route goes between them */
    const char *name, *embedding_name;
    json_t *preview;
    const char *limit_key; /* what this server calls the limit on a reply */
};

/* Names the request in the error, and keeps out of it the key, which servers may quote. */
static bool fail_at(const struct client *client, const char *route, struct sd_error *err)
{
    SD_SCOPED sd_buffer cause = {0};
    SD_SCOPED char *url = sd_format("%s%s", client->base, route);
    sd_append_text(&cause, err->cause);
    sd_credentials_hide(&client->credentials, &cause);
    sd_fail(err, "%s", sd_buffer_text(&cause));
    sd_fail_in(err, url);
    return false;
}

/* Takes `body`, which is NULL for a GET. */
static bool send_to(struct client *client, const char *route, json_t *body,
                    struct sd_http_request request, struct sd_http_reply *reply,
                    struct sd_error *err)
{
    SD_SCOPED char *url =
        sd_format("%s%s%s%s", client->base, route, *client->query ? "?" : "", client->query);
    SD_SCOPED char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    request.url = url;
    request.body = text;
    request.content_type = "application/json";
    bool done = sd_http_send(client->http, &request, reply, err) || fail_at(client, route, err);
    json_decref(body);
    return done;
}

/* NULL on failure. */
static json_t *fetch_json(struct client *client, const char *route, json_t *body,
                          const atomic_bool *cancel, struct sd_error *err)
{
    struct sd_http_reply reply;
    json_t *root = NULL;
    if (send_to(client, route, body, (struct sd_http_request){.cancel = cancel}, &reply, err)) {
        struct sd_chars text = sd_chars_in(&reply.body);
        root = json_loadb(text.at, text.length, 0, NULL);
        if (!root) {
            sd_fail(err, "the reply is not the API's JSON: it has '%.*s'", SD_SHOWN(text));
            fail_at(client, route, err);
        }
    }
    SD_FREE(reply.body);
    return root;
}

static bool settle_name(struct client *client, const atomic_bool *cancel, struct sd_error *err)
{
    if (client->name)
        return true;
    json_auto_t *list = fetch_json(client, "/models", NULL, cancel, err);
    const json_t *first = json_array_get(json_object_get(list, "data"), 0);
    const char *name = json_string_value(json_object_get(first, "id"));
    if (name) {
        client->name = sd_lasting("%s", name);
    } else if (list) {
        sd_fail(err, "the server lists no model: load one, or name it with --model");
        fail_at(client, "/models", err);
    }
    return client->name != NULL;
}

static json_t *messages_json(const struct sd_chat *chat)
{
    json_t *messages = json_array();
    for (size_t i = 0; i < chat->count; i++)
        json_array_append_new(messages, json_pack("{ss so}", "role", chat->messages[i].role,
                                                  "content", sd_json_text(chat->messages[i].text)));
    return messages;
}

static json_t *inputs_json(const char *const *texts, size_t count)
{
    json_t *inputs = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(inputs, sd_json_text(texts[i]));
    return inputs;
}

static bool keep(struct client *client, const char *key, json_t *request)
{
    return json_array_append_new(client->preview, json_pack("{so}", key, request)) == 0;
}

static json_t *chat_body(const struct client *client, const struct sd_chat *chat)
{
    return json_pack("{so so sb sI}", "model", sd_json_text(client->name), "messages",
                     messages_json(chat), "stream", true, client->limit_key,
                     (json_int_t)chat->reply_tokens);
}

static bool receive(void *stream, const char *bytes, size_t length, struct sd_error *err)
{
    return sd_reply_stream_add(stream, bytes, length, err);
}

static bool chat_once(struct client *client, struct sd_chat *chat, long *status,
                      struct sd_error *err)
{
    static const char route[] = "/chat/completions";
    SD_SCOPED_BY(sd_reply_stream_free) struct sd_reply_stream stream = {.chat = chat};
    struct sd_http_request request = {
        .receive = receive, .context = &stream, .cancel = chat->cancel};
    struct sd_http_reply reply;
    bool done = send_to(client, route, chat_body(client, chat), request, &reply, err) &&
                (sd_reply_stream_end(&stream, err) || fail_at(client, route, err));
    *status = reply.status;
    SD_FREE(reply.body);
    return done;
}

static bool chat_with(struct sd_model *self, struct sd_chat *chat, struct sd_error *err)
{
    static const char newer_key[] = "max_completion_tokens";
    struct client *client = (struct client *)self;
    long status;
    if (client->preview)
        return keep(client, "messages", messages_json(chat));
    if (!settle_name(client, chat->cancel, err))
        return false;
    if (chat_once(client, chat, &status, err))
        return true;
    /* Some hosted models refuse the older key, and name the newer. */
    if (status != HTTP_BAD_REQUEST || client->limit_key == newer_key ||
        !strstr(err->cause, newer_key))
        return false;
    client->limit_key = newer_key;
    *err = (struct sd_error){0};
    return chat_once(client, chat, &status, err);
}

/* The vector for a text. A server may list them in any order. */
static const json_t *vector_numbered(const json_t *items, size_t number)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i), *index = json_object_get(item, "index");
        if ((index ? (size_t)json_integer_value(index) : i) == number)
            return json_object_get(item, "embedding");
    }
    return NULL;
}

static bool read_vectors(const json_t *items, size_t count, sd_numbers *vectors,
                         struct sd_error *err)
{
    size_t length = json_array_size(vector_numbered(items, 0));
    for (size_t i = 0; i < count; i++)
        if (length == 0 || json_array_size(vector_numbered(items, i)) != length)
            return sd_fail(err, "the reply lacks a vector of one length for each text");
    for (size_t i = 0; i < count; i++) {
        const json_t *vector = vector_numbered(items, i);
        for (size_t at = 0; at < length; at++)
            SD_PUSH(*vectors, json_number_value(json_array_get(vector, at)));
    }
    return true;
}

static bool embed_with(struct sd_model *self, const char *const *texts, size_t count,
                       const atomic_bool *cancel, sd_numbers *vectors, struct sd_error *err)
{
    struct client *client = (struct client *)self;
    if (client->preview)
        return keep(client, "input", inputs_json(texts, count));
    if (!client->embedding_name && !settle_name(client, cancel, err))
        return false;
    const char *name = client->embedding_name ? client->embedding_name : client->name;
    json_t *body =
        json_pack("{so so}", "model", sd_json_text(name), "input", inputs_json(texts, count));
    json_auto_t *root = fetch_json(client, "/embeddings", body, cancel, err);
    bool done = root && read_vectors(json_object_get(root, "data"), count, vectors, err);
    if (!done && !(cancel && *cancel))
        self->embed = NULL; /* one refusal is enough for a conversation */
    return done;
}

static void release(struct sd_model *self)
{
    struct client *client = (struct client *)self;
    sd_http_free(client->http);
    sd_credentials_free(&client->credentials);
    free(client->base);
    free(client->query);
    free(client);
}

static char *copy_of(const char *text)
{
    return text && *text ? sd_strdup(text) : NULL;
}

/* People paste the host alone, the base, or the whole route. */
static char *base_of(const struct sd_url *url)
{
    const char *route = strstr(url->path, "/chat/completions");
    size_t length = route ? (size_t)(route - url->path) : strlen(url->path);
    while (length > 0 && url->path[length - 1] == '/')
        length--;
    return sd_format("%s://%s%.*s%s", url->scheme, url->host, (int)length, url->path,
                     length || route ? "" : "/v1");
}

static bool read_url(struct client *client, const char *text, struct sd_error *err)
{
    struct sd_url url;
    if (!sd_url_split(text, &url))
        return sd_fail(err, "--endpoint takes a URL such as http://localhost:8080/v1");
    bool web = strcmp(url.scheme, "http") == 0 || strcmp(url.scheme, "https") == 0;
    client->base = base_of(&url);
    client->query = sd_strdup(url.query);
    client->credentials.user = copy_of(url.user);
    client->credentials.password = copy_of(url.password);
    sd_url_free(&url);
    return web || sd_fail(err, "--endpoint takes a URL that begins with http:// or https://");
}

struct sd_model *sd_endpoint_open(const struct sd_endpoint *endpoint, struct sd_error *err)
{
    struct client *client = SD_NEW(struct client, 1);
    *client = (struct client){
        .model = {.chat = chat_with,
                  .embed = endpoint->embeds ? embed_with : NULL,
                  .release = release,
                  .silent = endpoint->preview},
        .credentials.token = copy_of(endpoint->key),
        .name = endpoint->model,
        .embedding_name = endpoint->embedding_model,
        .preview = endpoint->preview,
        .limit_key = "max_tokens",
    };
    struct sd_http_options options = {.credentials = &client->credentials,
                                      .timeout_ns = endpoint->timeout_ns,
                                      .retries = (unsigned)endpoint->retries};
    if (client->preview ||
        (read_url(client, endpoint->url, err) && (client->http = sd_http_new(&options, err))))
        return &client->model;
    release(&client->model);
    return NULL;
}
