#include "record/watch/channel.h"
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_MESSAGE_BYTES ((size_t)64 << 10)
#define MAX_UNSENT 4096

bool sd_channel_pair(struct sd_channel *one, struct sd_channel *other, struct sd_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return sd_fail(err, "cannot start the watcher: %s", strerror(errno));
    *one = (struct sd_channel){.socket = ends[0]};
    *other = (struct sd_channel){.socket = ends[1]};
    return true;
}

static void flush(struct sd_channel *channel, int flags)
{
    size_t done = 0;
    for (; done < channel->outbox.count; done++) {
        sd_buffer *packet = &channel->outbox.at[done];
        if (TEMP_FAILURE_RETRY(
                send(channel->socket, packet->at, packet->count, flags | MSG_NOSIGNAL)) < 0 &&
            errno == EAGAIN)
            break;
        SD_FREE(*packet);
    }
    channel->outbox.count -= done;
    if (done)
        memmove(channel->outbox.at, channel->outbox.at + done,
                channel->outbox.count * sizeof(sd_buffer));
}

void sd_send(struct sd_channel *channel, enum sd_message_kind kind, const void *body, size_t length)
{
    /* Only warnings can come without end: incidents stop at --max-size. */
    if (kind == SD_SAID_WARNING && channel->outbox.count >= MAX_UNSENT)
        return;
    sd_buffer packet = {0};
    sd_append(&packet, body, SD_MIN(length, MAX_MESSAGE_BYTES - 1));
    SD_PUSH(packet, (char)kind);
    SD_PUSH(channel->outbox, packet);
    flush(channel, MSG_DONTWAIT);
}

void sd_say(struct sd_channel *channel, enum sd_message_kind kind, const char *format, ...)
{
    SD_SCOPED char *text = SD_FORMATTED(format);
    sd_send(channel, kind, text, strlen(text));
}

bool sd_receive(struct sd_channel *channel, struct sd_watch_message *message)
{
    flush(channel, MSG_DONTWAIT);
    message->body.count = 0;
    SD_RESERVE(message->body, MAX_MESSAGE_BYTES);
    ssize_t got;
    /* A peer that ended with a question unread causes one such error, ahead of its last words. */
    do
        got = recv(channel->socket, message->body.at, MAX_MESSAGE_BYTES, MSG_DONTWAIT);
    while (got < 0 && (errno == EINTR || errno == ECONNRESET));
    if (got <= 0) {
        channel->closed = got == 0 || errno != EAGAIN;
        return false;
    }
    message->body.count = (size_t)got - 1;
    message->kind = (enum sd_message_kind)message->body.at[message->body.count];
    sd_buffer_text(&message->body);
    return true;
}

void sd_channel_hang_up(struct sd_channel *channel)
{
    shutdown(channel->socket, SHUT_WR);
}

void sd_channel_close(struct sd_channel *channel)
{
    flush(channel, 0);
    SD_FREE(channel->outbox);
    close(channel->socket);
}
