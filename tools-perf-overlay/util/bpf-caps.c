// SPDX-License-Identifier: GPL-2.0
#include "bpf-caps.h"

#include <errno.h>
#include <sys/stat.h>

#include "cap.h"
#include "debug.h"

#define INIT_USER_NS_INO	0xeffffffdU

/* Only a warning, as such a namespace may have been given a BPF token. */
static void warn_user_namespace(const char *what)
{
	struct stat st;

	if (!stat("/proc/self/ns/user", &st) && st.st_ino != INIT_USER_NS_INO)
		pr_warning("Warning: %s needs CAP_BPF and CAP_PERFMON on the host; those of this user namespace do not count.\n",
			   what);
}

int bpf_caps__check(const char *what)
{
	bool bpf = perf_cap__capable(CAP_BPF);
	bool perfmon = perf_cap__capable(CAP_PERFMON);

	/* The kernel takes CAP_SYS_ADMIN in place of either. */
	if ((bpf && perfmon) || perf_cap__capable(CAP_SYS_ADMIN)) {
		warn_user_namespace(what);
		return 0;
	}

	pr_err("Error: %s loads a BPF program, and perf lacks %s for that.\n"
	       "Run it as root, or give it both CAP_BPF and CAP_PERFMON.\n",
	       what, bpf ? "CAP_PERFMON" : perfmon ? "CAP_BPF" : "CAP_BPF and CAP_PERFMON");
	return -EPERM;
}
