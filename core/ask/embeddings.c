#include "core/ask/embeddings.h"
#include "core/counters/correlate.h"
#include <math.h>

#define EMBEDDED_CHUNKS 24U

static double cosine(const double *a, const double *b, size_t length)
{
    double value = sd_dot(a, b, length) / sqrt(sd_dot(a, a, length) * sd_dot(b, b, length));
    return isfinite(value) ? value : 0;
}

/* Brings chunks from all over the log into the places that no lexical match has taken. */
static void spread_candidates(struct sd_search *search, size_t count)
{
    size_t matched = 0;
    while (matched < count && search->chunks.at[matched].score > 0)
        matched++;
    for (size_t i = matched; i < count; i++) {
        size_t from =
            matched + (i - matched) * (search->chunks.count - matched) / (count - matched);
        struct sd_chunk displaced = search->chunks.at[i];
        search->chunks.at[i] = search->chunks.at[from];
        search->chunks.at[from] = displaced;
    }
}

void sd_rank_by_embeddings(struct sd_model_exchange *exchange,
                           const struct sd_context_request *request, struct sd_search *search)
{
    struct sd_model *model = exchange->conversation->setup.model;
    size_t count = SD_MIN(search->chunks.count, EMBEDDED_CHUNKS);
    const char *texts[EMBEDDED_CHUNKS + 1] = {exchange->question};
    sd_buffer gists[EMBEDDED_CHUNKS] = {0};
    SD_SCOPED sd_numbers vectors = {0};
    struct sd_error why;
    spread_candidates(search, count);
    for (size_t i = 0; i < count; i++) {
        sd_append_chunk_gist(&gists[i], request, &search->chunks.at[i]);
        texts[i + 1] = sd_buffer_text(&gists[i]);
    }
    for (size_t i = 0; i <= count; i++)
        sd_exchange_count(exchange, texts[i]);
    exchange->answer->requests++;
    if (!model->embed(model, texts, count + 1, exchange->listener->cancel, &vectors, &why))
        sd_exchange_notify(exchange, "ranking by words, for want of embeddings: %s", why.cause);
    size_t length = vectors.count / (count + 1);
    for (size_t i = 0; length > 0 && i < count; i++)
        search->chunks.at[i].score = cosine(vectors.at, vectors.at + (i + 1) * length, length);
    sd_search_rank(search, count);
    for (size_t i = 0; i < count; i++)
        SD_FREE(gists[i]);
}
