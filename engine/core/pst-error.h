#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define PST_ERROR (pst_error_quark ())

/* Cancellation is G_IO_ERROR_CANCELLED, as everywhere in GIO. */
typedef enum
{
  PST_ERROR_FAILED,
  PST_ERROR_USAGE, /* the call itself is wrong: exit status 2 */
  PST_ERROR_NOT_FOUND,
  PST_ERROR_EXISTS,
  PST_ERROR_DENIED,
  PST_ERROR_PASSWORD_NEEDED, /* asking the user for one may help */
  PST_ERROR_TARGET_PASSWORD_NEEDED,
  PST_ERROR_TRANSIENT, /* the same call may succeed later */
  PST_ERROR_CHANGED,   /* someone else changed what is being read or written */
  PST_ERROR_MALFORMED,
  PST_ERROR_UNSUPPORTED,
  PST_ERROR_LIMIT,
  PST_ERROR_VALUE,  /* a value cannot arrive unchanged */
  PST_ERROR_MISFIT, /* a value does not fit a type that was only guessed */
} PstErrorCode;

#define PST_NOWHERE G_MAXUINT

/* Where in the data an error arose. Whoever meets it knows only a position in
 * one batch; the transfer turns that into a table, row or line, and column. */
typedef struct
{
  guint row;    /* index in the batch being filled or drained, or PST_NOWHERE */
  guint column; /* index in the schema, or PST_NOWHERE */
  guint64 line; /* counted from 1 at the start of the part; 0 if unknown */
} PstPlace;

GQuark pst_error_quark (void);

/* Sets @error and returns FALSE, for `return pst_fail (...)`. */
#define pst_fail(error, code, ...) (g_set_error ((error), PST_ERROR, (code), __VA_ARGS__), FALSE)

/* The same for one cell. The message states the cause only, not the place. */
#define pst_fail_at(error, code, row, column, ...) \
  (g_set_error ((error), PST_ERROR, (code), __VA_ARGS__), pst_error_set_cell ((error), (row), (column)), \
   FALSE)

/* Appends the description of @errnum to the message. Returns FALSE. */
gboolean pst_fail_errno (GError **error, int errnum, const char *format, ...) G_GNUC_PRINTF (3, 4);

void pst_error_set_cell (GError **error, guint row, guint column);

/* Returns NULL for an error of another domain. */
PstPlace *pst_error_get_place (GError *error);

/* A value as messages show it: quoted, shortened, and safe for a terminal. */
char *pst_quote_value (const guint8 *data, gsize length);

G_END_DECLS
