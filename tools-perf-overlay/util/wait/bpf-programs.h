/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAIT_BPF_PROGRAMS_H
#define __PERF_WAIT_BPF_PROGRAMS_H

/*
 * These stand in for the load and the attach of a skeleton that has only tp_btf programs
 * and iterators.  Functions return 0 or a negative errno.
 */

struct bpf_object;
struct bpf_program;
struct loaded_program;

/* It starts out zeroed, and is private. */
struct bpf_programs {
	struct loaded_program	*all;
	int			nr;
	int			nr_taken;
};

/* Make the maps of @obj, and load its programs but for those whose autoload is off. */
int bpf_programs__load(struct bpf_programs *programs, struct bpf_object *obj);
int bpf_programs__attach(struct bpf_programs *programs);

/* Detach @prog, or attach it again. */
int bpf_programs__toggle(struct bpf_programs *programs, const struct bpf_program *prog);

/* Run the iterator @prog to its end. */
int bpf_programs__iterate(const struct bpf_programs *programs, const struct bpf_program *prog);
void bpf_programs__exit(struct bpf_programs *programs);

#endif /* __PERF_WAIT_BPF_PROGRAMS_H */
