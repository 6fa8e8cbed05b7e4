#include "remote/model/assistant.h"
#include "core/base/timestamp.h"
#include "io/http/url.h"
#include "io/source/source.h"
#include "io/system/bundled.h"
#include "remote/model/endpoint.h"
#include <sys/stat.h>

#define DEFAULT_TIMEOUT_NS (120 * SD_SECOND)
#define DEFAULT_RETRIES 2
#define MAX_RETRIES 20
#define MAX_TOKEN_BUDGET 10000000
#define MAX_PROMPT_BYTES ((size_t)1 << 20)

const struct sd_flag sd_model_options[] = {
    {"endpoint", "URL", "answer with a model at this OpenAI-compatible API (default: none)", 0},
    {"model", "NAME", "the model to use there (default: the first that it lists)", 0},
    {"embedding-model", "NAME", "the model that ranks chunks, or none (default: the same)", 0},
    {"api-key-env", "NAME", "the variable that holds the key (default: SPANDIFF_API_KEY)", 0},
    {"model-timeout", "TIME", "give up after this much silence (default: 2m)", 0},
    {"model-retries", "N", "tries after a busy server or a broken connection (default: 2)", 0},
    {"token-budget", "N", "the most tokens in a request and its reply (default: 4000)", 0},
    {"prompts", "FOLDER", "prompt files that replace the bundled ones of the same name", 0},
    {"examples", "KIND", "add examples to the prompt: java, system, web, or a file of yours", 0},
    {"no-check", NULL, "do not have the model judge its answer and try again", 0},
    {0},
};

static const struct {
    const char *file;
    const char *needs; /* without this, the model would have nothing to go on */
} prompt_files[SD_PROMPTS] = {
    [SD_PROMPT_SYSTEM] = {"system.txt", ""},
    [SD_PROMPT_SCOPE] = {"scope.txt", "{{question}}"},
    [SD_PROMPT_ANSWER] = {"answer.txt", "{{log}}"},
    [SD_PROMPT_PART] = {"part.txt", "{{log}}"},
    [SD_PROMPT_COMBINE] = {"combine.txt", "{{log}}"},
    [SD_PROMPT_CHECK] = {"check.txt", "{{answer}}"},
    [SD_PROMPT_SUMMARY] = {"summary.txt", "{{log}}"},
};

static bool is_of_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* NULL on failure. */
static char *read_prompt(const char *path, const char *needs, struct sd_error *err)
{
    SD_SCOPED sd_buffer text = {0};
    SD_OWNED(sd_source) *source = sd_source_open(path, path, err);
    if (source && sd_source_read_all(source, MAX_PROMPT_BYTES, &text, err) &&
        (strstr(sd_buffer_text(&text), needs) || sd_fail(err, "this prompt lacks %s", needs)))
        return sd_strdup(text.at);
    sd_fail_in(err, path);
    return NULL;
}

/* The user's file of this name, else the bundled one. */
static char *prompt_path(const char *folder, const char *file, struct sd_error *err)
{
    const char *own = folder ? sd_lasting("%s/%s", folder, file) : "";
    return is_of_type(own, S_IFREG) ? sd_strdup(own)
                                    : sd_bundled_path(sd_lasting("prompts/%s", file), err);
}

static bool read_prompts(struct sd_prompts *prompts, const sd_settings *settings,
                         struct sd_error *err)
{
    const char *folder = sd_setting(settings, "prompts"), *kind = sd_setting(settings, "examples");
    if (folder && !is_of_type(folder, S_IFDIR))
        return sd_fail(err, "--prompts takes a folder, which '%s' is not", folder);
    for (int i = 0; i < SD_PROMPTS; i++) {
        if (!prompt_files[i].file)
            continue;
        SD_SCOPED char *path = prompt_path(folder, prompt_files[i].file, err);
        if (!path || !(prompts->text[i] = read_prompt(path, prompt_files[i].needs, err)))
            return false;
    }
    if (!kind)
        return true;
    SD_SCOPED char *path = is_of_type(kind, S_IFREG)
                               ? sd_strdup(kind)
                               : prompt_path(folder, sd_lasting("examples-%s.txt", kind), err);
    if (!path)
        return sd_fail(err, "--examples takes java, system, web or a file, not '%s'", kind);
    return (prompts->text[SD_PROMPT_EXAMPLES] = read_prompt(path, "", err));
}

/* `variable` may be NULL. */
static const char *flag_or_variable(const sd_settings *settings, const char *flag,
                                    const char *variable)
{
    const char *value = sd_setting(settings, flag);
    value = value || !variable ? value : getenv(variable);
    return value && *value ? sd_lasting("%s", value) : NULL;
}

static bool read_endpoint(struct sd_endpoint *endpoint, const sd_settings *settings,
                          struct sd_error *err)
{
    const char *key_name = sd_setting(settings, "api-key-env");
    const char *embedder = flag_or_variable(settings, "embedding-model", NULL);
    *endpoint = (struct sd_endpoint){
        .url = flag_or_variable(settings, "endpoint", "SPANDIFF_ENDPOINT"),
        .key = getenv(key_name ? key_name : "SPANDIFF_API_KEY"),
        .model = flag_or_variable(settings, "model", "SPANDIFF_MODEL"),
        .embedding_model = embedder,
        .embeds = !embedder || strcmp(embedder, "none") != 0,
        .timeout_ns = DEFAULT_TIMEOUT_NS,
        .retries = DEFAULT_RETRIES,
    };
    /* The name is not repeated: it may be the key itself, given by mistake. */
    if (key_name && !endpoint->key)
        return sd_fail(err, "the variable that --api-key-env names is not set");
    if (endpoint->key && strpbrk(endpoint->key, "\r\n"))
        return sd_fail(err, "the key holds a line end");
    if (!endpoint->url && sd_setting(settings, "model"))
        return sd_fail(err, "--model needs --endpoint, the server that has it");
    if (!sd_setting_duration(settings, "model-timeout", &endpoint->timeout_ns, err) ||
        !sd_setting_integer(settings, "model-retries", 0, MAX_RETRIES, &endpoint->retries, err))
        return false;
    return endpoint->timeout_ns > 0 || sd_fail(err, "--model-timeout must be more than 0");
}

static bool open_model(struct sd_assistant *assistant, const sd_settings *settings, json_t *preview,
                       struct sd_error *err)
{
    struct sd_endpoint endpoint;
    if (!read_endpoint(&endpoint, settings, err))
        return false;
    if (!preview && !endpoint.url)
        return true;
    endpoint.preview = preview;
    endpoint.embeds &= endpoint.url != NULL;
    assistant->model = sd_endpoint_open(&endpoint, err);
    assistant->endpoint = preview ? NULL : sd_url_shown(endpoint.url);
    assistant->aliases = sd_aliases_new();
    return assistant->model && read_prompts(&assistant->prompts, settings, err);
}

bool sd_assistant_open(struct sd_assistant *assistant, const struct sd_log_groups *groups,
                       const struct sd_log_filter *filter, const struct sd_alias_options *aliases,
                       const sd_settings *settings, json_t *preview, struct sd_error *err)
{
    struct sd_ask_setup setup = {.groups = groups,
                                 .filter = *filter,
                                 .no_why = sd_setting(settings, "no-why"),
                                 .unchecked = sd_setting(settings, "no-check")};
    int64_t budget = SD_DEFAULT_TOKEN_BUDGET;
    *assistant = (struct sd_assistant){0};
    if (!sd_setting_integer(settings, "token-budget", SD_SMALLEST_TOKEN_BUDGET, MAX_TOKEN_BUDGET,
                            &budget, err) ||
        !open_model(assistant, settings, preview, err) ||
        (assistant->aliases && !sd_aliases_configure(assistant->aliases, aliases, err)))
        return false;
    setup.model = assistant->model;
    setup.prompts = &assistant->prompts;
    setup.aliases = assistant->aliases;
    setup.token_budget = (size_t)budget;
    assistant->conversation = sd_conversation_new(&setup);
    return true;
}

void sd_assistant_close(struct sd_assistant *assistant)
{
    sd_conversation_free(assistant->conversation);
    if (assistant->model)
        assistant->model->release(assistant->model);
    sd_aliases_free(assistant->aliases);
    for (int i = 0; i < SD_PROMPTS; i++)
        free(assistant->prompts.text[i]);
    free(assistant->endpoint);
    *assistant = (struct sd_assistant){0};
}
