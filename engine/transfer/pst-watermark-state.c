/* A key file, an empty line, the hashes in Base64, and a last line with a checksum of all that. */

#include "config.h"

#include "transfer/pst-watermark-state.h"

#include "core/pst-error.h"

#include <glib/gi18n-lib.h>
#include <xxhash.h>

#define GROUP "Watermark"
#define VERSION 1
#define TRAILER_BYTES 17

PstWatermarkState *
pst_watermark_state_new (void)
{
  PstWatermarkState *state = g_new0 (PstWatermarkState, 1);

  state->mark = state->start = state->cut = PST_POSITION_NONE;
  return state;
}

void
pst_watermark_state_free (PstWatermarkState *state)
{
  g_clear_pointer (&state->hashes, pst_buffer_unref);
  g_strfreev (state->identity);
  g_free (state->column);
  g_free (state);
}

static char *
format_trailer (const char *text, gsize length)
{
  return g_strdup_printf ("\n%016" G_GINT64_MODIFIER "x", (guint64) XXH3_64bits (text, length));
}

static void
append_position (GString *text, const char *key, PstPosition position)
{
  g_autofree char *value = position != PST_POSITION_NONE ? pst_position_to_string (position) : NULL;

  if (value != NULL)
    g_string_append_printf (text, "%s=%s\n", key, value);
}

GBytes *
pst_watermark_state_serialize (const PstWatermarkState *state)
{
  gsize hash_bytes = state->n_hashes * sizeof (guint64);
  GString *text = g_string_new (NULL);
  g_autofree char *trailer = NULL;
  int carry[2] = { 0 };
  gsize length;

  g_string_printf (text, "[" GROUP "]\nVersion=%d\nScale=%s\nColumn=", VERSION,
                   pst_scale_get_name (state->scale));
  g_string_append (g_string_append_uri_escaped (text, state->column, NULL, FALSE), "\nIdentity=");
  for (guint i = 0; state->identity[i] != NULL; i++)
    g_string_append_c (g_string_append_uri_escaped (text, state->identity[i], NULL, FALSE), ';');
  g_string_append_c (text, '\n');
  append_position (text, "Mark", state->mark);
  append_position (text, "Start", state->start);
  append_position (text, "Cut", state->cut);
  g_string_append_printf (text, "RowsAtCut=%zu\nRowsUnplaced=%zu\n\n", (gsize) state->n_at_cut,
                          (gsize) state->n_unplaced);

  length = text->len;
  g_string_set_size (text, length + (hash_bytes / 3 + 2) * 4);
  length +=
      g_base64_encode_step (state->hashes->data, hash_bytes, FALSE, text->str + length, &carry[0], &carry[1]);
  length += g_base64_encode_close (FALSE, text->str + length, &carry[0], &carry[1]);
  trailer = format_trailer (text->str, length);
  return g_string_free_to_bytes (g_string_append (g_string_truncate (text, length), trailer));
}

static PstPosition
get_position (GKeyFile *keys, const char *key)
{
  g_autofree char *text = g_key_file_get_value (keys, GROUP, key, NULL);

  return text != NULL ? pst_position_parse (pst_view_of_string (text)) : PST_POSITION_NONE;
}

static gboolean
unescape (char **name)
{
  g_autofree char *escaped = *name;

  *name = g_uri_unescape_string (escaped, NULL);
  return *name != NULL;
}

static gboolean
read_keys (PstWatermarkState *state, GKeyFile *keys)
{
  g_autofree char *scale = g_key_file_get_value (keys, GROUP, "Scale", NULL);
  gboolean is_valid;

  state->column = g_key_file_get_value (keys, GROUP, "Column", NULL);
  state->identity = g_key_file_get_string_list (keys, GROUP, "Identity", NULL, NULL);
  state->scale = pst_scale_from_name (scale);
  state->mark = get_position (keys, "Mark");
  state->start = get_position (keys, "Start");
  state->cut = get_position (keys, "Cut");
  state->n_at_cut = g_key_file_get_uint64 (keys, GROUP, "RowsAtCut", NULL);
  state->n_unplaced = g_key_file_get_uint64 (keys, GROUP, "RowsUnplaced", NULL);

  is_valid = unescape (&state->column) && state->identity != NULL;
  for (guint i = 0; is_valid && state->identity[i] != NULL; i++)
    is_valid = unescape (&state->identity[i]);
  return is_valid && g_key_file_get_integer (keys, GROUP, "Version", NULL) == VERSION;
}

PstWatermarkState *
pst_watermark_state_parse (GBytes *bytes, const char *shown, GError **error)
{
  g_autoptr (PstWatermarkState) state = pst_watermark_state_new ();
  g_autoptr (GKeyFile) keys = g_key_file_new ();
  const char *text = g_bytes_get_data (bytes, NULL);
  gsize length = MAX (g_bytes_get_size (bytes), TRAILER_BYTES) - TRAILER_BYTES;
  const char *gap = length > 0 ? memmem (text, length, "\n\n", 2) : NULL;
  g_autofree char *trailer = format_trailer (text, length);
  guint saved = 0;
  int n_saved = 0;

  if (gap == NULL || memcmp (text + length, trailer, TRAILER_BYTES) != 0 ||
      !g_key_file_load_from_data (keys, text, gap - text, G_KEY_FILE_NONE, NULL) || !read_keys (state, keys))
    {
      g_set_error (error, PST_ERROR, PST_ERROR_UNSUPPORTED,
                   _("The watermark in %s is damaged, or from a later version of Penstock"), shown);
      return NULL;
    }

  length -= gap - text;
  state->hashes = pst_buffer_new (length / 4 * 3 + 3);
  state->n_hashes =
      g_base64_decode_step (gap, length, state->hashes->data, &n_saved, &saved) / sizeof (guint64);
  return g_steal_pointer (&state);
}
