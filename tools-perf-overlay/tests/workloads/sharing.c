// SPDX-License-Identifier: GPL-2.0
/*
 * Two processes each fault once on a page of every kind of memory.  Prints the
 * addresses of their cache lines in private anonymous memory, shared anonymous
 * memory and a private mapping of a file, and the offset in a shared file.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/compiler.h>

#include "../tests.h"

/* The start of a line for every line size, and no start of a page. */
#define LINE 0x700

static char *map_page(int flags, int fd, int page)
{
	char *p = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, flags, fd,
		       (off_t)page * getpagesize());

	return p == MAP_FAILED ? NULL : p + LINE;
}

static int sharing(int argc __maybe_unused, const char **argv __maybe_unused)
{
	int fd = memfd_create("sharing", 0);
	char *anon, *shared, *copy, *file[2];
	int status, who;
	pid_t pid;

	if (fd < 0 || ftruncate(fd, 2 * getpagesize()))
		return 1;

	anon = map_page(MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	shared = map_page(MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	copy = map_page(MAP_PRIVATE, fd, 0);
	file[0] = map_page(MAP_SHARED, fd, 1);
	file[1] = map_page(MAP_SHARED, fd, 1);
	close(fd);
	if (!anon || !shared || !copy || !file[0] || !file[1])
		return 1;

	pid = fork();
	if (pid < 0)
		return 1;

	/* The parent is at offset 0 of each line, the child at 8. */
	who = !pid;
	WRITE_ONCE(anon[8 * who], 1);
	WRITE_ONCE(shared[8 * who], 1);
	WRITE_ONCE(copy[8 * who], 1);
	WRITE_ONCE(file[who][8 * who], 1);
	if (!pid)
		_exit(0);

	printf("0x%016lx 0x%016lx 0x%016lx 0x%016x\n", (unsigned long)anon, (unsigned long)shared,
	       (unsigned long)copy, getpagesize() + LINE);

	return waitpid(pid, &status, 0) != pid || status;
}

DEFINE_WORKLOAD(sharing);
