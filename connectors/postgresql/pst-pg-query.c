/* Just enough of PostgreSQL's lexer to tell which semicolons and parentheses count. */

#include "config.h"

#include "connectors/postgresql/pst-pg-query.h"

#include <glib/gi18n-lib.h>

/* Each skip function returns what follows the token at @at, or NULL if that never ends. */

static const char *
skip_block_comment (const char *at)
{
  guint depth = 0;

  while (*at != '\0')
    {
      gboolean opens = at[0] == '/' && at[1] == '*';
      gboolean closes = at[0] == '*' && at[1] == '/';

      depth += opens - closes;
      at += opens || closes ? 2 : 1;
      if (depth == 0)
        return at;
    }
  return NULL;
}

static const char *
skip_quoted (const char *at, gboolean has_backslash_escapes)
{
  char quote = *at++;

  for (; *at != '\0'; at++)
    {
      if ((has_backslash_escapes && at[0] == '\\' && at[1] != '\0') || (at[0] == quote && at[1] == quote))
        at++;
      else if (*at == quote)
        return at + 1;
    }
  return NULL;
}

static gboolean
is_letter (char c)
{
  return g_ascii_isalpha (c) || c == '_' || (guchar) c >= 0x80;
}

static const char *
skip_dollar (const char *at)
{
  const char *end = at + 1;
  g_autofree char *tag = NULL;

  while (is_letter (*end) || (end > at + 1 && g_ascii_isdigit (*end)))
    end++;
  if (*end != '$')
    return at + 1;
  tag = g_strndup (at, end + 1 - at);
  end = strstr (end + 1, tag);
  return end != NULL ? end + strlen (tag) : NULL;
}

static const char *
skip_token (const char *at, gboolean has_backslash_escapes, gboolean *is_blank)
{
  *is_blank = g_ascii_isspace (*at) || strncmp (at, "--", 2) == 0 || strncmp (at, "/*", 2) == 0;
  if (*is_blank && *at == '-')
    return at + strcspn (at, "\r\n");
  if (*is_blank && *at == '/')
    return skip_block_comment (at);
  if (*at == '\'' || *at == '"')
    return skip_quoted (at, *at == '\'' && has_backslash_escapes);
  if (g_ascii_tolower (*at) == 'e' && at[1] == '\'')
    return skip_quoted (at + 1, TRUE);
  if (*at == '$')
    return skip_dollar (at);
  if (!is_letter (*at))
    return at + 1;
  while (is_letter (*at) || g_ascii_isdigit (*at) || *at == '$')
    at++;
  return at;
}

static gboolean
find_statement (const char *query, gboolean has_backslash_escapes, const char **start, const char **end,
                GError **error)
{
  gboolean has_ended = FALSE;
  gint depth = 0;

  for (const char *at = query, *next; *at != '\0' && depth >= 0; at = next)
    {
      gboolean is_blank;

      next = skip_token (at, has_backslash_escapes, &is_blank);
      if (next == NULL)
        return pst_fail (error, PST_ERROR_FAILED, _("The query ends inside a quotation or comment"));
      if (*at == ';')
        has_ended = *start != NULL;
      if (is_blank || *at == ';')
        continue;
      if (has_ended)
        return pst_fail (error, PST_ERROR_FAILED, _("The query has to be one statement"));
      depth += (*at == '(') - (*at == ')');
      *start = *start != NULL ? *start : at;
      *end = next;
    }
  if (depth != 0)
    return pst_fail (error, PST_ERROR_FAILED, _("The query's parentheses do not match"));
  return *start != NULL || pst_fail (error, PST_ERROR_FAILED, _("The query is empty"));
}

char *
pst_pg_query_enclose (const char *query, gboolean has_backslash_escapes, GError **error)
{
  const char *start = NULL;
  const char *end = NULL;

  if (!find_statement (query, has_backslash_escapes, &start, &end, error))
    return NULL;
  return g_strdup_printf ("(%.*s)", (int) (end - start), start);
}
