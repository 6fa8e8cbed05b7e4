/* A cause's summary and evidence, in words. */
#include "core/base/timestamp.h"
#include "core/cause/analysis.h"
#include "core/cause/culprits.h"
#include <math.h>
#include <string.h>

enum { MOST_LINES = 6, LONGEST_QUOTE = 300 };

const char *sd_quoted(sd_str text)
{
    const char *whole = sd_text(text);
    size_t length = SD_MIN(strcspn(whole, "\r\n"), LONGEST_QUOTE);
    while (length && (whole[length] & 0xc0) == 0x80)
        length--;
    return sd_lasting("\"%.*s%s\"", (int)length, whole, whole[length] ? "…" : "");
}

static const char *proof_of(const struct sd_clue *clue)
{
    return sd_lasting("%s%s",
                      isnan(clue->p) ? "too few requests to test" : sd_p_value(clue->p).text,
                      clue->by_tail ? ", in its slowest calls only" : "");
}

/* With another digit where the two would look alike. */
static const char *shares(const struct sd_clue *clue)
{
    struct sd_label a = sd_percent(clue->a), b = sd_percent(clue->b);
    return clue->a != clue->b && !strcmp(a.text, b.text)
               ? sd_lasting("%.1f%% → %.1f%%", 100 * clue->a, 100 * clue->b)
               : sd_lasting("%s → %s", a.text, b.text);
}

static const char *numbers(const struct sd_clue *clue)
{
    return sd_lasting("%s → %s", sd_number(clue->a).text, sd_number(clue->b).text);
}

const char *sd_clue_times(const struct sd_clue *clue)
{
    return sd_lasting("%s", isnan(clue->a) ? sd_duration(clue->b).text
                                           : sd_duration_pair(clue->a, clue->b).text);
}

/* The first of a kind that is about the cause's own place. */
static const struct sd_clue *clue_of(const struct sd_cause *cause, enum sd_clue_kind kind)
{
    return SD_FIND(clue, cause->clues, clue->kind == kind && !clue->place);
}

static const char *around_sentence(const struct sd_clue *clue)
{
    return sd_lasting("around %s these grew together: %s%s%s%s", sd_text(clue->subject),
                      clue->a > 0 ? "calls to it" : "", clue->a > 0 && clue->b > 0 ? ", " : "",
                      clue->b > 0 ? "its calls to others" : "",
                      clue->other > 0 ? ", its own work" : "");
}

/* NULL if the cause's name or summary says all that the clue has. */
static const char *sentence_of(const struct sd_clue *clue, const struct sd_cause *cause)
{
    const char *subject = sd_text(clue->subject), *object = sd_text(clue->object);
    switch (clue->kind) {
    case SD_CLUE_MESSAGE:
        return clue->a < 1
                   ? sd_lasting("%s of the failures have that message", sd_percent(clue->a).text)
                   : NULL;
    case SD_CLUE_FAILURES:
        return sd_lasting("the failures begin here: %s of its calls fail (%s)", shares(clue),
                          proof_of(clue));
    case SD_CLUE_FAILING_VALUE:
        return sd_lasting("with %s=%s, %s of the calls fail, and %s of B's others (%s)", subject,
                          object, sd_percent(clue->b).text, sd_percent(clue->other).text,
                          proof_of(clue));
    case SD_CLUE_UNANSWERED:
        return sd_lasting(
            "%s has no span in the calls that fail: they did not reach it, or it died", subject);
    case SD_CLUE_SIZE:
        return sd_lasting("%s went from %s to %s (%s)", subject, sd_number(clue->a).text,
                          sd_number(clue->b).text, proof_of(clue));
    case SD_CLUE_RETRIES:
        return sd_lasting("%s tries again: %s calls for each of its own", subject, numbers(clue));
    case SD_CLUE_SLOW_VALUE:
        return sd_lasting("with %s=%s a call takes %s, and the other calls take %s (%s)", subject,
                          object, sd_clue_times(clue), sd_duration(clue->other).text,
                          proof_of(clue));
    case SD_CLUE_MORE_OF:
        return sd_lasting("calls with %s=%s take %s, and are %s of all", subject, object,
                          sd_duration(clue->other).text, shares(clue));
    case SD_CLUE_TRAFFIC:
        return sd_lasting("such a request takes %s; this is a change in the mix, and no slowdown",
                          sd_duration(clue->other).text);
    case SD_CLUE_LOAD:
        return cause->kind == SD_CAUSE_LOAD
                   ? NULL
                   : sd_lasting("%s gets %s requests a second", subject, numbers(clue));
    case SD_CLUE_PAUSES:
        return sd_lasting(
            "%s times, calls that were sent to %s at different moments all went on together; look "
            "for a blocked event loop, a garbage collector or a CPU limit",
            sd_number(clue->a).text, subject);
    case SD_CLUE_CONVOY:
        return sd_lasting("%s of its slow calls go on together with another, while %s began so: "
                          "they wait for one thing, such as a lock or a server that stands still",
                          sd_percent(clue->b).text, sd_percent(clue->a).text);
    case SD_CLUE_OVERLAP:
        return sd_lasting("when one begins, %s of the other calls of %s are under way (%s)",
                          numbers(clue), subject, proof_of(clue));
    case SD_CLUE_CALLS:
        return sd_lasting("calls from each %s: %s (%s)", subject, numbers(clue), proof_of(clue));
    case SD_CLUE_SELF_TIME:
        return clue->object ? sd_lasting("the gap between it and %s's span is %s a call (%s)",
                                         object, sd_clue_times(clue), proof_of(clue))
                            : sd_lasting("its self time is %s a call (%s)", sd_clue_times(clue),
                                         proof_of(clue));
    case SD_CLUE_EVENT:
        return sd_lasting("%s of its calls log %s%s", shares(clue), sd_quoted(clue->subject),
                          clue->other > 0
                              ? sd_lasting(", and then spend %s", sd_duration(clue->other).text)
                              : "");
    case SD_CLUE_STATEMENT:
        return clue->subject == cause->name ? NULL : sd_lasting("the statement is %s", subject);
    case SD_CLUE_PEER:
        return strstr(sd_text(cause->name), subject) || clue_of(cause, SD_CLUE_UNANSWERED)
                   ? NULL
                   : sd_lasting("it calls %s, which has no spans here", subject);
    case SD_CLUE_SLOW_FEW:
        return sd_lasting("only %s of its calls are slow: they take %s, and the others %s",
                          sd_percent(clue->other).text, sd_duration(clue->b).text,
                          sd_duration(clue->a).text);
    case SD_CLUE_STRETCH:
        return sd_lasting("most of the slow calls came between %s and %s",
                          sd_clock((int64_t)clue->a, 0).text, sd_clock((int64_t)clue->b, 0).text);
    case SD_CLUE_VERSION:
        return sd_lasting("%s went from %s to %s", subject, sd_text(clue->earlier), object);
    case SD_CLUE_QUEUE:
        return sd_lasting(
            "it queues: each other request in flight in %s adds %s, and there are %s of those",
            subject, sd_duration(clue->other).text, numbers(clue));
    case SD_CLUE_REPLACES:
        return sd_lasting("it takes the place of %s, which saves %s", subject,
                          sd_duration(clue->b).text);
    case SD_CLUE_CALLER_TIME:
        return sd_lasting("that includes %s which %s spends between the calls",
                          sd_duration(clue->b).text, subject);
    case SD_CLUE_AROUND:
        return cause->places > 1 ? around_sentence(clue) : NULL;
    case SD_CLUE_SAME_PEER:
        return sd_lasting("%s kinds of call to %s grew together", sd_number(clue->b).text, subject);
    case SD_CLUE_SAME_SERVICE:
        return sd_lasting("%s operations grew together; look for a shortage of CPU, a garbage "
                          "collector, or code that they share",
                          sd_number(clue->b).text);
    case SD_CLUE_VICTIM:
        return "a victim: what it waits for is slow in its own right";
    default:
        return sd_kernel_sentence(clue);
    }
}

static const char *failure_summary(const struct sd_cause *cause)
{
    const struct sd_clue *message = clue_of(cause, SD_CLUE_MESSAGE),
                         *rate = clue_of(cause, SD_CLUE_FAILURES);
    const struct sd_clue *value = clue_of(cause, SD_CLUE_FAILING_VALUE);
    return sd_lasting(
        "%s%s%s%s%s", rate->object ? "gives up waiting for " : "fails", sd_text(rate->object),
        value ? sd_lasting(" where %s is %s", sd_text(value->subject), sd_text(value->object)) : "",
        message ? ": " : "", message ? sd_quoted(message->subject) : "");
}

/* No convention marks these spans, but libraries name them alike. */
static bool is_a_pool(sd_str name)
{
    return strcasestr(sd_text(name), "pool") || strcasestr(sd_text(name), "getConnection");
}

/* For calls that take longer, by the most telling thing that a lens saw. */
static const char *slower_summary(const struct sd_cause *cause)
{
    const struct sd_clue *clue, *time = clue_of(cause, SD_CLUE_SELF_TIME);
    if ((clue = clue_of(cause, SD_CLUE_SLOW_VALUE)))
        return sd_lasting("is slower only where %s is %s", sd_text(clue->subject),
                          sd_text(clue->object));
    if ((clue = clue_of(cause, SD_CLUE_MORE_OF)))
        return sd_lasting("has more of the slow calls where %s is %s", sd_text(clue->subject),
                          sd_text(clue->object));
    if ((clue = clue_of(cause, SD_CLUE_SIZE)))
        return sd_lasting("handles more data, by %s", sd_text(clue->subject));
    if ((clue = clue_of(cause, SD_CLUE_AROUND)))
        return sd_lasting("%s is short of CPU, or far away", sd_text(clue->subject));
    if ((clue = clue_of(cause, SD_CLUE_SAME_PEER)))
        return clue->a > 0.5 ? sd_lasting("their server %s answers later", sd_text(clue->subject))
                             : sd_lasting("some kinds of call to %s take longer, while most do not",
                                          sd_text(clue->subject));
    if ((clue = clue_of(cause, SD_CLUE_SAME_SERVICE)))
        return sd_lasting("%s is slower in most of its own work", sd_text(clue->subject));
    if (time && time->object)
        return sd_lasting("calls lose time on the way to %s and back", sd_text(time->object));
    if ((clue = clue_of(cause, SD_CLUE_EVENT)) && clue->other > 0)
        return sd_lasting("loses its time after %s", sd_quoted(clue->subject));
    if (is_a_pool(cause->name))
        return "waits for a free connection or worker in its pool";
    if (clue_of(cause, SD_CLUE_CONVOY))
        return (clue = clue_of(cause, SD_CLUE_PEER))
                   ? sd_lasting("%s holds these calls up, and then answers them together",
                                sd_text(clue->subject))
                   : "its calls are held up together, as by a lock";
    if (clue_of(cause, SD_CLUE_QUEUE))
        return "waits its turn behind other requests";
    if (clue_of(cause, SD_CLUE_SLOW_FEW) && clue_of(cause, SD_CLUE_STATEMENT))
        return "this statement takes far longer at times";
    if (time && clue_of(cause, SD_CLUE_STATEMENT))
        return time->b >= 2 * time->a && time->a > 0
                   ? sd_lasting("this statement takes %.0f times as long", time->b / time->a)
                   : "this statement takes longer";
    if ((clue = clue_of(cause, SD_CLUE_PEER)))
        return sd_lasting("its calls to %s take longer", sd_text(clue->subject));
    return "takes longer itself";
}

static const char *kernel_summary(const struct sd_cause *cause)
{
    const char *phrase =
        cause->kind == SD_CAUSE_UNKNOWN ? "takes longer itself" : sd_kind_phrases[cause->kind];
    if (cause->function)
        return sd_lasting("%s, in %s", phrase, sd_text(cause->function));
    if (cause->kind == SD_CAUSE_LOCK && cause->culprit.thread)
        return sd_lasting("%s held by %s", phrase, sd_text(cause->culprit.thread));
    if (cause->kind == SD_CAUSE_CPU_WAIT && cause->culprit.thread)
        return sd_lasting("%s taken by %s", phrase, sd_text(cause->culprit.thread));
    if (cause->kind == SD_CAUSE_LOCK && !cause->syscall && clue_of(cause, SD_CLUE_EVENT))
        return sd_lasting("%s, as it says: %s", phrase,
                          sd_quoted(clue_of(cause, SD_CLUE_EVENT)->subject));
    if (cause->syscall)
        return sd_lasting("%s, in %s", phrase, sd_text(cause->syscall));
    return cause->kind == SD_CAUSE_UNKNOWN ? slower_summary(cause) : phrase;
}

static const char *summary_of(const struct sd_cause *cause)
{
    const struct sd_clue *clue;
    switch (cause->kind) {
    case SD_CAUSE_NEW_CALL:
        clue = clue_of(cause, SD_CLUE_CALLS);
        return clue->b >= 2 ? sd_lasting("is a new call, made %.0f times over", clue->b)
                            : "is a new call";
    case SD_CAUSE_MORE_CALLS:
        return "is called more often";
    case SD_CAUSE_ERRORS:
        return failure_summary(cause);
    case SD_CAUSE_LOAD:
        return sd_lasting("queues under more load, %s requests a second",
                          numbers(clue_of(cause, SD_CLUE_LOAD)));
    case SD_CAUSE_PARALLELISM:
        return "fewer of these calls run side by side";
    case SD_CAUSE_STALL:
        clue = clue_of(cause, SD_CLUE_PAUSES);
        return sd_lasting("all of %s stands still, for about %s at a time", sd_text(clue->subject),
                          sd_duration(clue->b).text);
    case SD_CAUSE_MIX:
        clue = clue_of(cause, SD_CLUE_TRAFFIC);
        return sd_lasting("%s%s%s went from %s to %s of the traffic", sd_text(clue->object),
                          clue->object ? "=" : "", clue->object ? sd_text(clue->subject) : "it",
                          sd_percent(clue->a).text, sd_percent(clue->b).text);
    default:
        return kernel_summary(cause);
    }
}

static void add_sentences(const struct sd_cause *cause, bool of_other_places, sd_notes *lines)
{
    for (enum sd_clue_kind kind = 0; kind < SD_CLUE_KINDS; kind++)
        SD_EACH (clue, cause->clues) {
            bool is_due = clue->kind == kind && (of_other_places ? clue->place != 0
                                                                 : clue == clue_of(cause, kind) &&
                                                                       !sd_is_kernel_clue(clue));
            const char *text = is_due ? sentence_of(clue, cause) : NULL;
            bool names_its_place =
                kind == SD_CLUE_RETRIES || kind == SD_CLUE_REPLACES || kind == SD_CLUE_CALLER_TIME;
            if (text && clue->place && !names_its_place)
                sd_note(lines, "%s: %s", sd_text(clue->place), text);
            else if (text)
                sd_note(lines, "%s", text);
        }
}

/* The lines about its own place come first, then the kernel's, then those of its other places. */
void sd_word_cause(struct sd_cause *cause)
{
    sd_notes *lines = &cause->evidence;
    const struct sd_clue *version = clue_of(cause, SD_CLUE_VERSION);
    if (!cause->summary)
        cause->summary = sd_lasting("%s%s%s", summary_of(cause), version ? " since version " : "",
                                    version ? sd_text(version->object) : "");
    add_sentences(cause, false, lines);
    SD_EACH (clue, cause->clues)
        if (sd_is_kernel_clue(clue) && !clue->place)
            sd_note(lines, "%s", sd_kernel_sentence(clue));
    add_sentences(cause, true, lines);
    while (lines->count > MOST_LINES)
        free(lines->at[--lines->count]);
}

void sd_word_recovered_errors(const struct sd_cause *cause, const struct sd_spans *spans,
                              sd_notes *findings)
{
    const struct sd_clue *rate = clue_of(cause, SD_CLUE_FAILURES);
    sd_note(findings, "%s %s. That is %s of its calls (%s), though no more requests fail; see %s",
            sd_text(sd_place(cause->service, cause->name)), failure_summary(cause), shares(rate),
            proof_of(rate), sd_span_trace_text(spans, cause->examples.at[0]).text);
}
