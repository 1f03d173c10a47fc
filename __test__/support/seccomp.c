// A stand-in for systems that are not at hand: runs a command under a seccomp filter.
//   seccomp glove PROGRAM...         Glove's offline rules: some calls are refused, and others end the process
//   seccomp no-landlock PROGRAM...   a kernel without Landlock
//   seccomp no-subreaper PROGRAM...  a system where orphans go to init, as on macOS
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define FATAL(call) ON(call, SECCOMP_RET_KILL_PROCESS)
#define REFUSED(call) ON(call, SECCOMP_RET_ERRNO | EPERM)
#define FILTER(...) {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), __VA_ARGS__, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}
#define PROGRAM(filter) {sizeof filter / sizeof *filter, filter}

static struct sock_filter glove[] = FILTER(
	FATAL(pidfd_getfd), FATAL(unshare), FATAL(setns), FATAL(chroot), FATAL(pivot_root), FATAL(mount), FATAL(umount2),
	FATAL(fsopen), FATAL(fsconfig), FATAL(fsmount), FATAL(fspick), FATAL(move_mount), FATAL(open_tree),
	FATAL(mount_setattr), FATAL(open_by_handle_at), FATAL(userfaultfd), FATAL(fanotify_init), FATAL(bpf), FATAL(keyctl),
	REFUSED(socket), REFUSED(connect), REFUSED(setsockopt), REFUSED(getsockopt), REFUSED(getpeername),
	REFUSED(getsockname), REFUSED(bind), REFUSED(listen), REFUSED(accept), REFUSED(accept4), REFUSED(io_uring_setup),
	REFUSED(ptrace));
static struct sock_filter no_landlock[] = FILTER(ON(landlock_create_ruleset, SECCOMP_RET_ERRNO | ENOSYS));
static struct sock_filter no_subreaper[] = FILTER(
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_CHILD_SUBREAPER, 0, 1),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL));

int main(int count, char **words) {
	const char *names[] = {"glove", "no-landlock", "no-subreaper"};
	struct sock_fprog programs[] = {PROGRAM(glove), PROGRAM(no_landlock), PROGRAM(no_subreaper)};
	if (count < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 125;
	for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
		if (strcmp(words[1], names[index])) continue;
		if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &programs[index])) return 125;
		execvp(words[2], words + 2);
		return 127;
	}
	return 125;
}
