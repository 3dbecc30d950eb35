#include "config.h"

#include "connect/pst-sequences.h"

#include <glib/gi18n-lib.h>

/* The sequences of identity columns, and those that a number's default draws on. */
#define FIND_SEQUENCES \
  "SELECT a.attname, s.seqrelid::pg_catalog.regclass::pg_catalog.text, s.seqrelid, s.seqincrement, s.seqmin, s.seqmax," \
  " (pg_catalog.has_sequence_privilege(s.seqrelid, 'SELECT') AND pg_catalog.has_sequence_privilege(s.seqrelid, 'UPDATE')" \
  " AND pg_catalog.has_column_privilege(a.attrelid, a.attnum, 'SELECT'))::int" \
  " FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid AND t.typcategory = 'N'," \
  " LATERAL (SELECT objid FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass" \
  " AND classid = refclassid AND refobjid = a.attrelid AND refobjsubid = a.attnum AND deptype = 'i'" \
  " UNION SELECT refobjid FROM pg_catalog.pg_attrdef d JOIN pg_catalog.pg_depend" \
  " ON classid = 'pg_catalog.pg_attrdef'::pg_catalog.regclass AND objid = d.oid" \
  " AND refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass" \
  " WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum) used (oid)" \
  " JOIN pg_catalog.pg_sequence s ON s.seqrelid = used.oid WHERE a.attrelid = "

enum
{
  COLUMN,
  SEQUENCE,
  SEQUENCE_OID,
  INCREMENT,
  MINIMUM,
  MAXIMUM,
  IS_ALLOWED,
};

/* Values outside the sequence's range can never clash with it. */
static gboolean
advance (PstDatabase *database, const PstTable *table, const char *const *found, GCancellable *cancellable,
         GError **error)
{
  gboolean descends = *found[INCREMENT] == '-';
  g_autofree char *column = pst_dialect_quote_name (pst_database_get_dialect (database), found[COLUMN]);
  g_autofree char *sql = g_strdup_printf (
      "SELECT pg_catalog.setval(%s, furthest) FROM %s, (SELECT pg_catalog.%s(%s)::pg_catalog.int8 FROM %s"
      " WHERE %s BETWEEN %s AND %s) loaded (furthest)"
      " WHERE furthest %c last_value OR furthest = last_value AND NOT is_called",
      found[SEQUENCE_OID], found[SEQUENCE], descends ? "min" : "max", column, table->sql_name, column,
      found[MINIMUM], found[MAXIMUM], descends ? '<' : '>');
  g_autoptr (PstResult) result = pst_database_execute (database, sql, NULL, 0, cancellable, error);

  return result != NULL;
}

gboolean
pst_sequences_advance_postgresql (PstDatabase *database, const PstTable *table, const PstSchema *columns,
                                  GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) sql = g_string_new (FIND_SEQUENCES);
  g_autoptr (PstResult) sequences = NULL;

  pst_dialect_append_literal (pst_database_get_dialect (database), sql, pst_type (PST_TYPE_TEXT),
                              (PstView){ (const guint8 *) table->sql_name, strlen (table->sql_name) });
  sequences = pst_database_execute (database, g_string_append (sql, "::pg_catalog.regclass")->str, NULL, 0,
                                    cancellable, error);
  for (guint row = 0; sequences != NULL && row < pst_result_get_n_rows (sequences); row++)
    {
      const char *const *found =
          (const char *const *) sequences->cells->pdata + (gsize) row * sequences->names->len;
      gint index = pst_schema_find (columns, found[COLUMN]);

      if (index < 0 || !g_str_equal (columns->fields[index].name, found[COLUMN]))
        continue;
      if (*found[IS_ALLOWED] == '0')
        g_message (
            _("Sequence %s was not moved past the values of \"%s\": that takes SELECT on the column, and SELECT and UPDATE on the sequence"),
            found[SEQUENCE], found[COLUMN]);
      else if (!advance (database, table, found, cancellable, error))
        return FALSE;
    }
  return sequences != NULL;
}
