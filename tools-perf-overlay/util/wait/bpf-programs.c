// SPDX-License-Identifier: GPL-2.0
/*
 * Load the programs of a BPF object on several CPUs at once.  The verifier goes through
 * the functions that they share anew for each, which is most of the time to start.
 */
#include "util/wait/bpf-programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/bpf-utils.h"
#include "util/wait/bpf-kernel.h"

#define NR_HELPERS	3

struct loaded_program {
	struct bpf_program	*prog;
	int			fd;
	int			link_fd;
};

#if LIBBPF_CURRENT_VERSION_GEQ(1, 8)
static void *load_some(void *arg)
{
	struct bpf_programs *programs = arg;
	int i;

	while ((i = __atomic_fetch_add(&programs->nr_taken, 1, __ATOMIC_RELAXED)) < programs->nr)
		programs->all[i].fd = bpf_program__clone(programs->all[i].prog, NULL);
	return NULL;
}

static int largest_first(const void *a, const void *b)
{
	const struct loaded_program *x = a, *y = b;

	return (int)bpf_program__insn_cnt(y->prog) - (int)bpf_program__insn_cnt(x->prog);
}

static int load_at_once(struct bpf_programs *programs, struct bpf_object *obj)
{
	pthread_t helpers[NR_HELPERS];
	int nr = 0, err = bpf_object__prepare(obj);

	if (err)
		return err;

	qsort(programs->all, programs->nr, sizeof(*programs->all), largest_first);
	while (nr < NR_HELPERS && !pthread_create(&helpers[nr], NULL, load_some, programs))
		nr++;
	load_some(programs);
	while (nr--)
		pthread_join(helpers[nr], NULL);
	return 0;
}
#else
static int load_at_once(struct bpf_programs *programs __maybe_unused,
			struct bpf_object *obj __maybe_unused)
{
	return 0;
}
#endif

int bpf_programs__load(struct bpf_programs *programs, struct bpf_object *obj)
{
	struct bpf_program *prog;
	int nr = 1, err;

	bpf_object__for_each_program(prog, obj)
		nr++;
	programs->all = calloc(nr, sizeof(*programs->all));
	if (!programs->all)
		return -ENOMEM;

	bpf_object__for_each_program(prog, obj) {
		if (bpf_program__autoload(prog))
			programs->all[programs->nr++] = (struct loaded_program){ prog, -1, -1 };
	}

	err = load_at_once(programs, obj);
	if (err)
		return err;

	/* libbpf loads what is left, and explains why it cannot. */
	for (int i = 0; i < programs->nr; i++)
		bpf_program__set_autoload(programs->all[i].prog, programs->all[i].fd < 0);
	return bpf_object__load(obj);
}

static int attach(struct loaded_program *p)
{
	int fd = p->fd >= 0 ? p->fd : bpf_program__fd(p->prog);

	p->link_fd = bpf_link_create(fd, 0, bpf_program__expected_attach_type(p->prog), NULL);
	return min(p->link_fd, 0);
}

int bpf_programs__attach(struct bpf_programs *programs)
{
	int err = 0;

	for (int i = 0; !err && i < programs->nr; i++)
		err = attach(&programs->all[i]);
	return err;
}

static struct loaded_program *find(const struct bpf_programs *programs,
				   const struct bpf_program *prog)
{
	for (int i = 0; i < programs->nr; i++) {
		if (programs->all[i].prog == prog)
			return &programs->all[i];
	}
	return NULL;
}

int bpf_programs__toggle(struct bpf_programs *programs, const struct bpf_program *prog)
{
	struct loaded_program *p = find(programs, prog);

	if (!p)
		return -ENOENT;
	if (p->link_fd < 0)
		return attach(p);

	close(p->link_fd);
	p->link_fd = -1;
	return 0;
}

int bpf_programs__iterate(const struct bpf_programs *programs, const struct bpf_program *prog)
{
	struct loaded_program *p = find(programs, prog);

	return p ? bpf_iterator_run(p->link_fd) : -ENOENT;
}

void bpf_programs__exit(struct bpf_programs *programs)
{
	for (int i = 0; i < programs->nr; i++) {
		if (programs->all[i].link_fd >= 0)
			close(programs->all[i].link_fd);
		if (programs->all[i].fd >= 0)
			close(programs->all[i].fd);
	}
	zfree(&programs->all);
	programs->nr = 0;
}
