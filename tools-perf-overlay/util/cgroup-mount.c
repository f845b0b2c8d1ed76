// SPDX-License-Identifier: GPL-2.0
#include "cgroup-mount.h"

#include <api/io_dir.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef HAVE_LIBBPF_SUPPORT
#include <bpf/bpf.h>
#include <linux/filter.h>
#endif

#include "debug.h"

/* The inode number of the initial cgroup namespace, and that of a hierarchy's root. */
#define INIT_CGROUP_NS_INO	0xeffffffbU
#define ROOT_CGROUP_INO		1

#define OPEN_DIR		(O_RDONLY | O_DIRECTORY | O_CLOEXEC)

const char *cgroup_path__below(const char *path, const char *dir)
{
	size_t len = strcmp(dir, "/") ? strlen(dir) : 0;

	if (strncmp(path, dir, len) || (path[len] && path[len] != '/'))
		return NULL;
	return path + len;
}

char *cgroup_path__clean(const char *dir, const char *path)
{
	char *buf, *in, *out, *floor;

	if (asprintf(&buf, "/%s/%s", dir, path) < 0)
		return NULL;

	for (in = out = floor = buf; *in; ) {
		size_t len = strchrnul(in + 1, '/') - in;
		bool up = len == 3 && strstarts(in, "/..");

		if (up && out > floor) {
			out = memrchr(floor, '/', out - floor);
		} else if (len > 2 || (len == 2 && in[1] != '.')) {
			memmove(out, in, len);
			out += len;
			if (up)
				floor = out;
		}
		in += len;
	}
	out[out == buf] = '\0';
	return buf;
}

/* Skip the "/.." at the start of a clean path, and count them. */
static const char *skip_ups(const char *path, int *ups)
{
	for (*ups = 0; cgroup_path__below(path, "/.."); path += 3)
		++*ups;
	return strcmp(path, "/") ? path : "";
}

/* How many levels a clean path goes down; negative if it goes up. */
static int path_depth(const char *path)
{
	int ups, depth = 0;

	for (path = skip_ups(path, &ups); *path; path++)
		depth += *path == '/';
	return depth - ups;
}

static bool list_has(const char *list, const char *word)
{
	for (size_t len = strlen(word); *list; list += strspn(list, ",")) {
		if (strcspn(list, ",") == len && !strncmp(list, word, len))
			return true;
		list += strcspn(list, ",");
	}
	return false;
}

u64 cgroup_dir__id(int dirfd, const char *name, bool *leaf)
{
	struct stat st;

	if (fstatat(dirfd, name, &st, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) || !S_ISDIR(st.st_mode))
		return 0;
	if (leaf)
		*leaf = st.st_nlink == 2;

#ifdef HAVE_FILE_HANDLE
	/* On a 32-bit kernel, the inode number is only the lower half of the id. */
	if (sizeof(long) < sizeof(u64)) {
		union {
			struct file_handle fh;
			char space[sizeof(struct file_handle) + sizeof(u64)];
		} handle = { .fh.handle_bytes = sizeof(u64) };
		int mount_id;
		u64 id;

		if (!name_to_handle_at(dirfd, name, &handle.fh, &mount_id, AT_EMPTY_PATH)) {
			memcpy(&id, handle.fh.f_handle, sizeof(id));
			return id;
		}
	}
#endif
	return st.st_ino;
}

static struct cgroup_mount *cgroup_mount__new(const char *dir, const char *root)
{
	struct cgroup_mount *mnt = zalloc(sizeof(*mnt));

	if (!mnt)
		return NULL;

	mnt->dir = strdup(dir);
	mnt->root = strdup(root);
	mnt->fd = open(dir, OPEN_DIR);
	if (mnt->dir && mnt->root && mnt->fd >= 0)
		return mnt;

	cgroup_mount__delete(mnt);
	return NULL;
}

struct cgroup_mount *cgroup_mount__new_dir(const char *dir)
{
	struct cgroup_mount *mnt = cgroup_mount__new(dir, "/");

	if (!mnt) {
		pr_err("Cannot open %s: %m\n", dir);
		return NULL;
	}
	mnt->v2 = mnt->fake = true;
	mnt->kernel_root = strdup("");
	return mnt;
}

void cgroup_mount__delete(struct cgroup_mount *mnt)
{
	if (!mnt)
		return;

	cgroup_mount__delete(mnt->next);
	if (mnt->fd >= 0)
		close(mnt->fd);
	free(mnt->dir);
	free(mnt->root);
	free(mnt->kernel_root);
	free(mnt->self);
	free(mnt);
}

/* mountinfo writes white space and backslashes in octal. */
static char *unescape_octal(char *str)
{
	char *out = str;

	for (const char *in = str; *in; in++) {
		if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out++ = (in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0');
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return str;
}

/* mountinfo also lists mounts that something else was mounted over. */
static bool is_covered(int fd, int mount_id)
{
	int found = mount_id;
	char line[64];
	FILE *fp;

	scnprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
	fp = fopen(line, "re");
	if (!fp)
		return false;

	while (fgets(line, sizeof(line), fp)) {
		if (strstarts(line, "mnt_id:"))
			found = atoi(line + strlen("mnt_id:"));
	}
	fclose(fp);
	return found != mount_id;
}

/* "ID PARENT DEV ROOT DIR OPTIONS [TAG...] - TYPE SOURCE OPTIONS" */
static struct cgroup_mount *parse_mountinfo(char *line)
{
	char *type = strstr(line, " - "), *field[5];
	struct cgroup_mount *mnt;
	bool v2;

	if (!type)
		return NULL;

	v2 = strstarts(type, " - cgroup2 ");
	if (!v2 && !(strstarts(type, " - cgroup ") &&
		     list_has(strrchr(type, ' ') + 1, "perf_event")))
		return NULL;

	for (size_t i = 0; i < ARRAY_SIZE(field); i++) {
		field[i] = strsep(&line, " ");
		if (!field[i])
			return NULL;
	}

	mnt = cgroup_mount__new(unescape_octal(field[4]), unescape_octal(field[3]));
	if (!mnt || is_covered(mnt->fd, atoi(field[0]))) {
		cgroup_mount__delete(mnt);
		return NULL;
	}
	mnt->v2 = v2;
	return mnt;
}

/* Add a mount to a list whose first entry is the one to use. */
static struct cgroup_mount *add_mount(struct cgroup_mount *best, struct cgroup_mount *mnt)
{
	/* The controller is in a v1 hierarchy if there is one that has it. */
	if (!best || best->v2 != mnt->v2) {
		cgroup_mount__delete(best && mnt->v2 ? mnt : best);
		return best && mnt->v2 ? best : mnt;
	}

	if (path_depth(mnt->root) < path_depth(best->root)) {
		mnt->next = best;
		return mnt;
	}
	mnt->next = best->next;
	best->next = mnt;
	return best;
}

static bool in_initial_namespace(void)
{
	struct stat st;

	return stat("/proc/self/ns/cgroup", &st) || st.st_ino == INIT_CGROUP_NS_INO;
}

struct cgroup_mount *cgroup_mount__find(void)
{
	FILE *fp = fopen("/proc/self/mountinfo", "re");
	struct cgroup_mount *best = NULL;
	char *line = NULL;
	size_t size = 0;

	if (!fp) {
		pr_err("Cannot look for the cgroup filesystem: /proc/self/mountinfo: %m\n");
		return NULL;
	}

	while (getline(&line, &size, fp) > 0) {
		struct cgroup_mount *mnt = parse_mountinfo(strim(line));

		if (mnt)
			best = add_mount(best, mnt);
	}
	free(line);
	fclose(fp);

	if (!best) {
		pr_err("No cgroup filesystem with the perf_event controller is mounted.\n"
		       "Try: mount -t cgroup2 none /sys/fs/cgroup\n");
		return NULL;
	}

	if ((u32)cgroup_dir__id(best->fd, "", NULL) == ROOT_CGROUP_INO)
		best->kernel_root = strdup("");
	else if (in_initial_namespace())
		best->kernel_root = strdup(best->root);
	return best;
}

void cgroup_mount__print_hint(void)
{
	pr_warning("  The cgroup mount shows only a part of the hierarchy, as in a container.\n"
		   "  Mount the host's /sys/fs/cgroup anywhere in it, or run perf on the host.\n");
}

int cgroup_mount__open(const struct cgroup_mount *mnt, const char *path)
{
	int dirfd = mnt->fd;

	do {
		size_t len = strlen(path);
		char part[PATH_MAX];
		int fd;

		if (len > sizeof(part) - 2) {
			const char *slash = memrchr(path + 1, '/', sizeof(part) - 3);

			len = slash ? (size_t)(slash - path) : sizeof(part) - 2;
		}
		scnprintf(part, sizeof(part), ".%.*s", (int)len, path);
		path += len;

		fd = openat(dirfd, part, OPEN_DIR);
		if (fd < 0)
			fd = -errno;
		if (dirfd != mnt->fd)
			close(dirfd);
		dirfd = fd;
	} while (dirfd >= 0 && *path);

	return dirfd;
}

const char *cgroup_mount__from_kernel(struct cgroup_mount *mnt, u64 id, const char *path)
{
	/*
	 * A namespace hides where its root is.  But the tail of a kernel path that
	 * leads from the mount to that very cgroup gives it away.
	 */
	for (const char *tail = path; tail && !mnt->kernel_root; tail = strchr(tail + 1, '/')) {
		if (cgroup_dir__id(mnt->fd, tail + 1, NULL) == id)
			mnt->kernel_root = strndup(path, tail - path);
	}
	return mnt->kernel_root ? cgroup_path__below(path, mnt->kernel_root) : NULL;
}

char *cgroup_mount__task_path(const struct cgroup_mount *mnt, pid_t pid)
{
	char name[32] = "/proc/self/cgroup", *line = NULL, *found = NULL;
	size_t size = 0;
	FILE *fp;

	if (pid)
		scnprintf(name, sizeof(name), "/proc/%d/cgroup", pid);
	fp = fopen(name, "re");
	if (!fp)
		return NULL;

	/* "HIERARCHY:CONTROLLERS:PATH" */
	while (!found && getline(&line, &size, fp) > 0) {
		char *path = line;
		const char *hierarchy = strsep(&path, ":"), *controllers = strsep(&path, ":");

		if (path && (mnt->v2 ? !strcmp(hierarchy, "0") :
				       list_has(controllers, "perf_event")))
			found = strndup(path, strcspn(path, "\n"));
	}
	free(line);
	fclose(fp);
	return found;
}

static bool has_self(const struct cgroup_mount *mnt, const char *path)
{
	char name[PATH_MAX], line[16];
	bool found = false;
	FILE *fp;

	scnprintf(name, sizeof(name), "%s%s/%s", mnt->dir, path,
		  mnt->v2 ? "cgroup.threads" : "tasks");
	fp = fopen(name, "re");
	if (!fp)
		return false;

	while (!found && fgets(line, sizeof(line), fp))
		found = atoi(line) == getpid();
	fclose(fp);
	return found;
}

/* Look for perf in each "@dir/<any @levels names>@tail". */
static char *find_self(const struct cgroup_mount *mnt, const char *dir, int levels,
		       const char *tail)
{
	char *path, *found = NULL;
	struct io_dirent64 *ent;
	struct io_dir iod;

	if (!levels) {
		path = cgroup_path__clean(dir, tail);
		if (path && has_self(mnt, path))
			return path;
		free(path);
		return NULL;
	}

	io_dir__init(&iod, cgroup_mount__open(mnt, dir));
	if (iod.dirfd < 0)
		return NULL;

	while (!found && (ent = io_dir__readdir(&iod))) {
		if (ent->d_type != DT_DIR || !strcmp(ent->d_name, ".") ||
		    !strcmp(ent->d_name, ".."))
			continue;
		path = cgroup_path__clean(dir, ent->d_name);
		found = path ? find_self(mnt, path, levels - 1, tail) : NULL;
		free(path);
	}
	close(iod.dirfd);
	return found;
}

char *cgroup_mount__from_ns(struct cgroup_mount *mnt, const char *path)
{
	const char *rest = cgroup_path__below(path, mnt->root), *self_tail, *end;
	int root_ups, self_ups, ups;
	char *self, *dir, *found;

	if (rest && !cgroup_path__below(rest, "/.."))
		return strdup(*rest ? rest : "/");

	/*
	 * The mount may be an ancestor of the namespace's root.  The names in
	 * between are not shown, but they are on the way to perf's own cgroup.
	 */
	rest = skip_ups(path, &ups);
	if (*skip_ups(mnt->root, &root_ups) || ups > root_ups)
		return NULL;

	self = cgroup_mount__task_path(mnt, 0);
	if (!self)
		return NULL;

	self_tail = skip_ups(self, &self_ups);
	if (!mnt->self && self_ups <= ups)
		mnt->self = find_self(mnt, "/", root_ups - self_ups, self_tail);
	free(self);
	if (!mnt->self || self_ups > ups)
		return NULL;

	for (end = mnt->self; ups < root_ups && *end; ups++)
		end = strchrnul(end + 1, '/');
	dir = strndup(mnt->self, end - mnt->self);
	found = dir ? cgroup_path__clean(dir, rest) : NULL;
	free(dir);
	return found;
}

#ifdef HAVE_LIBBPF_SUPPORT
/* The level of perf's own v2 cgroup.  In a namespace, only BPF can tell. */
static int own_level(void)
{
	const struct bpf_insn has_ancestor[] = {
		BPF_LDX_MEM(BPF_DW, BPF_REG_1, BPF_REG_1, 0),
		BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_ancestor_cgroup_id),
		BPF_EXIT_INSN(),
	};
	u64 level = 0;
	struct bpf_test_run_opts run = {
		.sz = sizeof(run), .ctx_in = &level, .ctx_size_in = sizeof(level),
	};
	int err, fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "cgroup_level", "GPL",
				    has_ancestor, ARRAY_SIZE(has_ancestor), NULL);

	if (fd < 0)
		return fd;

	do {
		level++;
		err = bpf_prog_test_run_opts(fd, &run);
	} while (!err && run.retval);

	close(fd);
	return err ?: (int)level - 1;
}
#else
static int own_level(void)
{
	return -EOPNOTSUPP;
}
#endif

int cgroup_mount__level(const struct cgroup_mount *mnt)
{
	char *self;
	int level;

	if (mnt->kernel_root)
		return path_depth(mnt->kernel_root);

	level = mnt->v2 ? own_level() : -EOPNOTSUPP;
	if (level < 0)
		return level;

	self = cgroup_mount__task_path(mnt, 0);
	if (!self)
		return -ENOENT;

	level += path_depth(mnt->root) - path_depth(self);
	free(self);
	return level;
}
