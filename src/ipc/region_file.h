// The files behind shared regions: their names, their locks, and who may remove one.
#ifndef KK_IPC_REGION_FILE_H
#define KK_IPC_REGION_FILE_H

#include "ipc/region_header.h"
#include "sys/bytes.h"

enum { KK_LONGEST_REGION_NAME = 200 };

bool kk_region_name_check(const char *name, kk_status *status);

// Each of these gives a descriptor, or -1 and a status.

// An empty file, with the creator's lock and the busy lock held. Replaces a dead creator's.
int kk_region_file_create(const char *name, kk_status *status);
// KK_CANNOT_OPEN if there is none, or it is not complete yet.
int kk_region_file_open(const char *name, kk_status *status);
// A second descriptor for the same file, with locks of its own. A mapping keeps a descriptor's
// locks alive, in forked children too, so the one that is mapped must not be the one that shows
// presence.
int kk_region_file_reopen(const char *name, int file, kk_status *status);

// Claims the memory now: a page that the system lacks when it is touched raises SIGBUS.
bool kk_region_file_has_room(int file, size_t bytes, kk_status *status);
bool kk_region_file_extend(int file, size_t from, size_t to, kk_status *status);

// Does nothing if the name has passed to another file.
void kk_region_file_remove(const char *name, int file);

// Gives whether there was such a file, with its creator dead.
bool kk_region_file_reclaim(const char *name);

// This user's regions, sorted, each ending with a zero byte. `data` is NULL if memory ran out.
kk_bytes kk_region_file_list(void);

typedef enum { KK_UNLOCKED, KK_SHARED, KK_EXCLUSIVE } kk_lock_kind;

// Never waits.
bool kk_lock_byte(int file, int byte, kk_lock_kind kind);
// Through any descriptor but this one.
bool kk_byte_is_locked(int file, int byte);

#endif
