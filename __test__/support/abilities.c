// Asks the kernel, and not Belay, what confinement it can give. Prints `none`, `basic` or `full`.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ASK_FOR_VERSION = 1, VERSION_OF_LINUX_5_19 = 2 };

// Some systems allow a user namespace, and then refuse to do anything in it.
static int has_namespaces(void) {
	unsigned user = geteuid();
	return unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS) == 0 &&
	       dprintf(open("/proc/self/uid_map", O_WRONLY), "%u %u 1", user, user) > 0 &&
	       mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

int main(void) {
	int has_landlock = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_VERSION) >= VERSION_OF_LINUX_5_19;
	printf("%s", !has_landlock ? "none" : has_namespaces() ? "full" : "basic");
}
