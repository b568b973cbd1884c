#include "base/file_access.h"

#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"

#define POSIX_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define NFS_ACL "system.nfs4_acl"

/* A POSIX ACL is a version, then entries of a tag, permissions and an id, all little-endian. */
enum { ACL_HEADER_SIZE = 4, ACL_ENTRY_SIZE = 8, ACL_PERMISSIONS_AT = 2 };

typedef struct attribute_room {
    char names[XATTR_LIST_MAX];
    uint8_t value[XATTR_SIZE_MAX];
} attribute_room;

static tenlode_status cannot_copy(tenlode_error *err)
{
    return error_system(err, errno, "cannot give the new file the access rights of the old one");
}

/* Labels are kept as far as we may. Capabilities and signatures belonged to the old bytes. */
static void copy_labels(int from, int to, attribute_room *room)
{
    const ssize_t listed = flistxattr(from, room->names, sizeof room->names);
    for (ssize_t at = 0; at < listed; at += (ssize_t)strlen(room->names + at) + 1) {
        const char *name = room->names + at;
        if (strncmp(name, "user.", strlen("user.")) != 0 && strcmp(name, "security.selinux") != 0)
            continue;
        const ssize_t size = fgetxattr(from, name, room->value, sizeof room->value);
        if (size >= 0)
            (void)fsetxattr(to, name, room->value, (size_t)size, 0);
    }
}

/* *size is 0 if it has none. */
static tenlode_status read_acl(int fd, const char *name, attribute_room *room, size_t *size,
                               tenlode_error *err)
{
    const ssize_t got = fgetxattr(fd, name, room->value, sizeof room->value);
    *size = got > 0 ? (size_t)got : 0;
    return got >= 0 || errno == ENODATA || errno == EOPNOTSUPP || errno == ENOSYS
               ? TENLODE_OK
               : cannot_copy(err);
}

/* With no ACL to give, it removes the one that the new file may have got from its folder. */
static tenlode_status write_acl(int fd, const char *name, const attribute_room *room, size_t size,
                                tenlode_error *err)
{
    if (size)
        return fsetxattr(fd, name, room->value, size, 0) == 0 ? TENLODE_OK : cannot_copy(err);
    return fgetxattr(fd, name, NULL, 0) <= 0 || fremovexattr(fd, name) == 0 ? TENLODE_OK
                                                                            : cannot_copy(err);
}

/*
 * Under another group, people move between "the group" and "others" in both directions. So both
 * get only what every group and the others had in common.
 */
static mode_t narrow(mode_t mode, uint8_t *acl, size_t acl_size)
{
    mode_t common = mode & mode >> 3 & S_IRWXO;
    for (size_t at = ACL_HEADER_SIZE; at + ACL_ENTRY_SIZE <= acl_size; at += ACL_ENTRY_SIZE)
        if (acl[at] == ACL_GROUP_OBJ || acl[at] == ACL_GROUP)
            common &= acl[at + ACL_PERMISSIONS_AT];
    for (size_t at = ACL_HEADER_SIZE; at + ACL_ENTRY_SIZE <= acl_size; at += ACL_ENTRY_SIZE)
        if (acl[at] == ACL_GROUP_OBJ || acl[at] == ACL_OTHER)
            acl[at + ACL_PERMISSIONS_AT] = (uint8_t)common;
    /* With an ACL, the group's bits are the mask over its named users and groups. */
    return (mode & (S_ISVTX | S_IRWXU)) | (acl_size ? mode & S_IRWXG : common << 3) | common;
}

static tenlode_status copy_rights(int from, int to, mode_t mode, bool has_same_group,
                                  attribute_room *room, tenlode_error *err)
{
    size_t size = 0;
    TRY(read_acl(from, NFS_ACL, room, &size, err));
    if (size && has_same_group)
        return write_acl(to, NFS_ACL, room, size, err);
    if (size)
        mode &= ~(mode_t)(S_IRWXG | S_IRWXO); /* it may deny more than the mode shows */
    if (S_ISDIR(mode)) {
        TRY(read_acl(from, DEFAULT_ACL, room, &size, err));
        TRY(write_acl(to, DEFAULT_ACL, room, size, err));
    }
    mode &= S_ISDIR(mode) ? S_ISGID | S_ISVTX | ACCESSPERMS : ACCESSPERMS;
    TRY(read_acl(from, POSIX_ACL, room, &size, err));
    if (!has_same_group)
        mode = narrow(mode, room->value, size);
    TRY(write_acl(to, POSIX_ACL, room, size, err));
    (void)fchmod(to, mode); /* on FAT and SMB, the mount settles it */
    return TENLODE_OK;
}

tenlode_status access_copy(int from, int to, tenlode_error *err)
{
    struct stat old;
    struct stat own;
    if (fstat(from, &old) != 0 || fstat(to, &own) != 0)
        return cannot_copy(err);
    attribute_room *room = malloc(sizeof *room);
    if (!room)
        return error_memory(err);
    copy_labels(from, to, room);
    const bool has_same_group = own.st_gid == old.st_gid || fchown(to, (uid_t)-1, old.st_gid) == 0;
    const tenlode_status status = copy_rights(from, to, old.st_mode, has_same_group, room, err);
    free(room);
    /* Last, since only its owner may do the rest. Only root may give a file away. */
    if (status == TENLODE_OK && own.st_uid != old.st_uid)
        (void)!fchown(to, old.st_uid, (gid_t)-1);
    return status;
}
