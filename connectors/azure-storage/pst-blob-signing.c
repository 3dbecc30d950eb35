#include "config.h"

#include "connectors/azure-storage/pst-blob-signing.h"

#include <glib/gi18n-lib.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

/* Compares NAME:VALUE lines by name. The service's collation agrees with this for the headers that we send.
 */
static int
compare_names (gconstpointer a, gconstpointer b)
{
  const char *left = *(const char *const *) a;
  const char *right = *(const char *const *) b;

  for (; *left == *right && *left != ':'; left++)
    right++;
  return (*left == ':' ? 0 : *left) - (*right == ':' ? 0 : *right);
}

static void
add_line (GPtrArray *lines, const char *name, const char *value)
{
  g_autofree char *lower_name = g_ascii_strdown (name, -1);

  g_ptr_array_add (lines, g_strconcat (lower_name, ":", value, NULL));
}

static void
add_service_header (const char *name, const char *value, gpointer lines)
{
  if (g_ascii_strncasecmp (name, "x-ms-", strlen ("x-ms-")) == 0)
    add_line (lines, name, value);
}

static void
move_sorted_lines (GPtrArray *lines, GString *text)
{
  g_ptr_array_sort (lines, compare_names);
  for (guint i = 0; i < lines->len; i++)
    g_string_append_printf (text, "\n%s", (char *) lines->pdata[i]);
  g_ptr_array_set_size (lines, 0);
}

static GString *
make_text_to_sign (SoupMessage *message, const char *account_name)
{
  static const char *const standard_headers[] = {
    "Content-Encoding",  "Content-Language", "Content-Length", "Content-MD5",         "Content-Type", "Date",
    "If-Modified-Since", "If-Match",         "If-None-Match",  "If-Unmodified-Since", "Range",
  };
  SoupMessageHeaders *headers = soup_message_get_request_headers (message);
  GUri *uri = soup_message_get_uri (message);
  GString *text = g_string_new (soup_message_get_method (message));
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  GUriParamsIter parameters;
  char *name;
  char *value;

  for (gsize i = 0; i < G_N_ELEMENTS (standard_headers); i++)
    {
      const char *header = soup_message_headers_get_one (headers, standard_headers[i]);

      /* A length of zero counts as none. */
      g_string_append_printf (text, "\n%s", header != NULL && !g_str_equal (header, "0") ? header : "");
    }
  soup_message_headers_foreach (headers, add_service_header, lines);
  move_sorted_lines (lines, text);

  g_string_append_printf (text, "\n/%s%s", account_name, g_uri_get_path (uri));
  g_uri_params_iter_init (&parameters, g_uri_get_query (uri) != NULL ? g_uri_get_query (uri) : "", -1, "&",
                          G_URI_PARAMS_NONE);
  while (g_uri_params_iter_next (&parameters, &name, &value, NULL))
    {
      add_line (lines, name, value);
      g_free (name);
      g_free (value);
    }
  move_sorted_lines (lines, text);
  return text;
}

char *
pst_blob_sign (SoupMessage *message, const char *account_name, GBytes *key)
{
  g_autoptr (GString) text = make_text_to_sign (message, account_name);
  g_autofree char *signature = NULL;
  guint8 digest[EVP_MAX_MD_SIZE];
  guint length = 0;

  HMAC (EVP_sha256 (), g_bytes_get_data (key, NULL), (int) g_bytes_get_size (key), (guint8 *) text->str,
        text->len, digest, &length);
  signature = g_base64_encode (digest, length);
  return g_strdup_printf ("SharedKey %s:%s", account_name, signature);
}

char *
pst_blob_checksum (GBytes *bytes, GError **error)
{
  guint8 digest[EVP_MAX_MD_SIZE];
  gsize length;

  /* This guards against accidents and not attackers, so FIPS mode need not forbid it. */
  if (!EVP_Q_digest (NULL, "MD5", "-fips", g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), digest,
                     &length))
    {
      g_set_error (error, PST_ERROR, PST_ERROR_UNSUPPORTED,
                   _("OpenSSL is set up without MD5, which checks each block"));
      return NULL;
    }
  return g_base64_encode (digest, length);
}
