/* The connections. All of this is for the loop thread, but client_count(). */
#pragma once

#include "server/rpc/message.h"

struct client;

/* Takes over a socket that does not block. */
void client_accept(int fd);
/* Tells the other end why it is not served, and closes the socket. Frees the error. */
void client_refuse(int fd, struct error *error);
size_t client_count(void);
bool client_has_hung_up(const struct client *client);

/* Takes the message over. */
void client_send(struct client *client, struct message message);
/* Cancels the client's requests with this id, which is JSON text. False if there is none. */
bool client_cancel(struct client *client, const char *id);

/* From now on requests are refused, and each connection closes once it has had its replies. */
void client_dismiss_all(void);
void client_cancel_all(void);
