#include "server/net/loop.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/lock.h"

STAILQ_HEAD(post_queue, post);

static struct event_base *base;
static int bell;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct post_queue posts = STAILQ_HEAD_INITIALIZER(posts);

static void deliver_posts(evutil_socket_t fd, UNUSED short what, UNUSED void *argument)
{
	struct post_queue due = STAILQ_HEAD_INITIALIZER(due);
	eventfd_t rings;

	eventfd_read(fd, &rings);
	short_lock(&lock);
	STAILQ_CONCAT(&due, &posts);
	short_unlock(&lock);
	for (struct post *post = STAILQ_FIRST(&due), *next; post; post = next) {
		next = STAILQ_NEXT(post, link);
		post->deliver(post);
	}
}

struct error *loop_init(void)
{
	base = event_base_new();
	bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	struct event *ringing =
		base && bell >= 0 ? event_new(base, bell, EV_READ | EV_PERSIST, deliver_posts, NULL)
				  : NULL;

	if (!ringing || event_add(ringing, NULL) != 0)
		return error_errno(errno, "cannot set up the event loop");
	return NULL;
}

struct event_base *loop_base(void)
{
	return base;
}

void loop_post(struct post *post)
{
	short_lock(&lock);
	bool is_first = STAILQ_EMPTY(&posts);

	STAILQ_INSERT_TAIL(&posts, post, link);
	short_unlock(&lock);
	if (is_first)
		eventfd_write(bell, 1);
}

void loop_set_timer(struct event *timer, int64_t delay_ms)
{
	event_add(timer, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
}
