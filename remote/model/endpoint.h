/* A model behind an OpenAI-compatible API: llama.cpp, Ollama, vLLM or a hosted one. */
#pragma once
#include "core/ask/model.h"
#include <jansson.h>

struct sd_endpoint {
    const char *url;             /* up to "/v1", which is added to a bare host */
    const char *key;             /* or NULL */
    const char *model;           /* or NULL, for the first that the server lists */
    const char *embedding_model; /* or NULL, for the same */
    bool embeds;
    int64_t timeout_ns; /* the longest silence */
    int64_t retries;
    /* If set, nothing is sent. Each request joins this list instead, as {"messages": [{"role",
     * "content"}]} for a chat and {"input": [text]} for embeddings. */
    json_t *preview;
};

/* Sends nothing yet, and borrows the names of the models. NULL on a bad URL, or without libcurl. */
struct sd_model *sd_endpoint_open(const struct sd_endpoint *endpoint, struct sd_error *err);
