#include "io/hdf5/session.h"

#include "io/file.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

Hdf5Functions h5;

#define SYMBOL(name) LIBRARY_SYMBOL(h5, name)
static const LibrarySymbol symbols[] = {HDF5_SYMBOLS(SYMBOL){NULL, NULL}};
static Library library = {HDF5_FILE, HDF5_FOLDER, .symbols = symbols};

weft_status session_start(Session *session, const char *path) {
    const size_t length = hdf5_file_name_length(path);
    *session = (Session){.dataset = path[length] ? path + length + 1 : NULL};
    snprintf(session->path, sizeof session->path, "%.*s", (int)length, path);
    if (session->dataset && (!*session->dataset || strlen(session->dataset) >= HDF5_NAME_BYTES)) {
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: the name of a dataset has from 1 to %d bytes",
                    session->path, HDF5_NAME_BYTES - 1);
    }
    TRY(library_load(&library));
    h5.H5open();
    h5.H5Eget_auto2(H5E_DEFAULT, &session->printer, &session->printer_data);
    h5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    session->is_started = true;
    return WEFT_OK;
}

void session_end(Session *session) {
    if (session->is_started) {
        session_close_after(session, 0);
        h5.H5Eset_auto2(H5E_DEFAULT, session->printer, session->printer_data);
    }
}

hid_t keep(Session *session, hid_t handle) {
    assert(session->handle_count < MOST_HANDLES);
    if (handle >= 0) {
        session->handles[session->handle_count++] = handle;
    }
    return handle;
}

void session_close_after(Session *session, int count) {
    while (session->handle_count > count) {
        h5.H5Idec_ref(session->handles[--session->handle_count]);
    }
}

hid_t session_access(Session *session, bool locks) {
    const hid_t access = keep(session, h5.H5Pcreate(*h5.H5P_CLS_FILE_ACCESS_ID_g));
    h5.H5Pset_file_locking(access, locks, true);
    return access;
}

enum { REASON_BYTES = 400 };

/* The innermost error comes first. That of a system call has the system's words among others. */
static herr_t note_reason(unsigned number, const H5E_error2_t *error, void *reason) {
    static const char before[] = "error message = '";
    const char *words = strstr(error->desc, before);
    if (number == 0) {
        words = words && !strstr(error->desc, "lock") ? words + strlen(before) : error->desc;
        snprintf(reason, REASON_BYTES, "%.*s",
                 (int)strcspn(words, words == error->desc ? "\n" : "'"), words);
    }
    return 0;
}

weft_status session_failure(const Session *session, weft_status status) {
    char reason[REASON_BYTES] = "";
    h5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_reason, reason);
    const char *advice = strstr(reason, "lock") ? "; another program has it open for writing"
                         : !strstr(reason, "signature")      ? ""
                         : strcasestr(session->path, ".mat") ? "; in MATLAB, save it with -v7.3"
                                                             : "; it is not an HDF5 file";
    return FAIL(status, "%s: cannot %s it: %s%s", session->path,
                status == WEFT_ERROR_WRITE ? "write" : "read", reason, advice);
}

weft_status session_open(Session *session, weft_status failure) {
    int file = -1;
    TRY(file_open_input(session->path, &file, &(int64_t){0}));
    close(file);
    session->file =
        keep(session, h5.H5Fopen(session->path, H5F_ACC_RDONLY, session_access(session, true)));
    return session->file < 0 ? session_failure(session, failure) : WEFT_OK;
}

hid_t complex_type(Session *session, int bytes, const char *real, const char *imaginary) {
    const hid_t part =
        bytes == 2 * sizeof(float) ? *h5.H5T_NATIVE_FLOAT_g : *h5.H5T_NATIVE_DOUBLE_g;
    const hid_t type = keep(session, h5.H5Tcreate(H5T_COMPOUND, (size_t)bytes));
    h5.H5Tinsert(type, real, 0, part);
    h5.H5Tinsert(type, imaginary, (size_t)bytes / 2, part);
    return type;
}
