#include "config.h"

#include "core/pst-error.h"

#include <errno.h>

#define MAX_SHOWN_BYTES 60

typedef struct
{
  PstPlace place;
} PstErrorPrivate;

static void
pst_error_private_init (PstErrorPrivate *priv)
{
  priv->place = (PstPlace){ .row = PST_NOWHERE, .column = PST_NOWHERE };
}

static void
pst_error_private_copy (const PstErrorPrivate *from, PstErrorPrivate *to)
{
  *to = *from;
}

static void
pst_error_private_clear (PstErrorPrivate *priv)
{
}

G_DEFINE_EXTENDED_ERROR (PstError, pst_error)

PstPlace *
pst_error_get_place (GError *error)
{
  return error->domain == PST_ERROR ? &pst_error_get_private (error)->place : NULL;
}

void
pst_error_set_cell (GError **error, guint row, guint column)
{
  PstPlace *place = error != NULL && *error != NULL ? pst_error_get_place (*error) : NULL;

  if (place == NULL)
    return;
  place->row = row;
  place->column = column;
}

gboolean
pst_fail_errno (GError **error, int errnum, const char *format, ...)
{
  g_autofree char *message = NULL;
  PstErrorCode code = PST_ERROR_FAILED;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);

  if (errnum == ENOENT)
    code = PST_ERROR_NOT_FOUND;
  else if (errnum == EEXIST)
    code = PST_ERROR_EXISTS;
  else if (errnum == EACCES || errnum == EPERM)
    code = PST_ERROR_DENIED;
  return pst_fail (error, code, "%s: %s", message, g_strerror (errnum));
}

char *
pst_quote_value (const guint8 *data, gsize length)
{
  GString *shown = g_string_new ("\"");
  gsize at = 0;

  while (at < MIN (length, MAX_SHOWN_BYTES))
    {
      const char *next = (const char *) data + at;
      gunichar character = g_utf8_get_char_validated (next, (gssize) (length - at));

      if (g_unichar_validate (character) && !g_unichar_iscntrl (character))
        {
          g_string_append_unichar (shown, character);
          at += g_utf8_next_char (next) - next;
        }
      else
        g_string_append_printf (shown, "\\x%02X", data[at++]);
    }
  g_string_append (shown, at < length ? "…\"" : "\"");
  return g_string_free (shown, FALSE);
}
