/* iconv does not report every loss: several of its tables map two characters to
 * the same bytes. So whatever is converted is converted back and compared. */

#include "config.h"

#include "formats/csv/pst-csv-writer-private.h"

#include <errno.h>
#include <glib/gi18n-lib.h>

struct _PstCsvCharset
{
  char *name;
  char *line_feed; /* as a whole file */
  gsize preamble_length;
};

/* Converts up to the first character that cannot be. Returns the length written. */
static gsize
run_iconv (const char *to_name, const char *from_name, PstView text, PstBuffer **into)
{
  const gsize reset_bytes = 16;
  GIConv converter = g_iconv_open (to_name, from_name);
  char *from = (char *) text.data;
  gsize length = 0;
  gboolean is_full;

  do
    {
      char *to;
      gsize room;

      pst_buffer_reserve (into, length, length + 2 * text.length + 4 * reset_bytes);
      to = (char *) (*into)->data + length;
      room = (*into)->capacity - length - reset_bytes;
      is_full = g_iconv (converter, &from, &text.length, &to, &room) == (gsize) -1 && errno == E2BIG;
      room += reset_bytes;
      if (!is_full)
        g_iconv (converter, NULL, NULL, &to, &room);
      length = (guint8 *) to - (*into)->data;
    }
  while (is_full);

  g_iconv_close (converter);
  return length;
}

PstCsvCharset *
pst_csv_charset_new (const char *name, GError **error)
{
  gsize one_length = 0;
  gsize two_length = 0;
  g_autofree char *one = g_convert ("\n", 1, name, "UTF-8", NULL, &one_length, NULL);
  g_autofree char *two = g_convert ("\n\n", 2, name, "UTF-8", NULL, &two_length, NULL);
  g_autofree char *back = one != NULL ? g_convert (one, one_length, "UTF-8", name, NULL, NULL, NULL) : NULL;
  PstCsvCharset *charset;

  if (back == NULL)
    {
      g_set_error (error, PST_ERROR, PST_ERROR_USAGE,
                   _("Unknown encoding \"%s\"; `iconv --list` shows the names"), name);
      return NULL;
    }

  charset = g_new (PstCsvCharset, 1);
  charset->name = g_strdup (name);
  charset->line_feed = g_steal_pointer (&one);
  charset->preamble_length = one_length - MIN (two_length - one_length, one_length);
  return charset;
}

void
pst_csv_charset_free (PstCsvCharset *charset)
{
  g_free (charset->name);
  g_free (charset->line_feed);
  g_free (charset);
}

PstView
pst_csv_charset_get_preamble (const PstCsvCharset *charset)
{
  return (PstView){ (const guint8 *) charset->line_feed, charset->preamble_length };
}

gboolean
pst_csv_charset_convert (const PstCsvCharset *charset, PstBuffer **buffer, gsize start, gsize *end,
                         gsize *fault)
{
  PstView text = { (*buffer)->data + start, *end - start };
  g_autoptr (PstBuffer) converted = NULL;
  g_autoptr (PstBuffer) back = NULL;
  gsize length = run_iconv (charset->name, "UTF-8", text, &converted);
  gsize back_length = run_iconv ("UTF-8", charset->name, (PstView){ converted->data, length }, &back);
  gsize n_skipped = MIN (length, charset->preamble_length);

  if (back_length != text.length || memcmp (back->data, text.data, text.length) != 0)
    {
      gsize at = 0;

      while (at + 1 < text.length && at < back_length && back->data[at] == text.data[at])
        at++;
      while ((text.data[at] & 0xC0) == 0x80)
        at--;
      *fault = start + at;
      return FALSE;
    }

  *end = start + length - n_skipped;
  pst_buffer_reserve (buffer, start, *end);
  memcpy ((*buffer)->data + start, converted->data + n_skipped, length - n_skipped);
  return TRUE;
}
