/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BPF_CAPS_H
#define __PERF_BPF_CAPS_H

/**
 * bpf_caps__check() - Check that perf may load tracing programs, before it tries.
 * @what: The option or mode that needs them, like "--bpf-counters".
 *
 * Return: 0, or -EPERM after naming the capabilities that are missing.
 */
int bpf_caps__check(const char *what);

#endif /* __PERF_BPF_CAPS_H */
