#include "config.h"

#include "connectors/postgresql/pst-pg-types.h"

/* The numbers of built-in types never change. */
#define OID_MONEY 790
#define OID_NUMERIC 1700
/* Modifiers count the four bytes of a value's header. */
#define MODIFIER_BIAS 4
#define MONEY_DIGITS 19

static const struct
{
  guint32 oid;
  PstType type;
  PstPgWire wire;
  gboolean has_octet_length;
} built_in[] = {
  { 16, { PST_TYPE_BOOLEAN }, PST_PG_WIRE_BOOL },
  { 17, { PST_TYPE_BINARY }, PST_PG_WIRE_BYTES, TRUE },
  { 19 /* name */, { PST_TYPE_TEXT }, PST_PG_WIRE_BYTES },
  { 20, { PST_TYPE_INT64 }, PST_PG_WIRE_64 },
  { 21, { PST_TYPE_INT16 }, PST_PG_WIRE_INT16 },
  { 23, { PST_TYPE_INT32 }, PST_PG_WIRE_32 },
  { 25, { PST_TYPE_TEXT }, PST_PG_WIRE_BYTES, TRUE },
  { 26 /* oid */, { PST_TYPE_UINT32 }, PST_PG_WIRE_32 },
  { 114, { PST_TYPE_JSON }, PST_PG_WIRE_BYTES },
  { 700, { PST_TYPE_FLOAT32 }, PST_PG_WIRE_32 },
  { 701, { PST_TYPE_FLOAT64 }, PST_PG_WIRE_64 },
  { 1042 /* char(n) */, { PST_TYPE_TEXT }, PST_PG_WIRE_BYTES, TRUE },
  { 1043 /* varchar */, { PST_TYPE_TEXT }, PST_PG_WIRE_BYTES, TRUE },
  { 1082, { PST_TYPE_DATE }, PST_PG_WIRE_DATE },
  { 1083, { PST_TYPE_TIME, .scale = PST_UNIT_MICRO }, PST_PG_WIRE_64 },
  { 1114, { PST_TYPE_TIMESTAMP, .scale = PST_UNIT_MICRO }, PST_PG_WIRE_TIMESTAMP },
  { 1184, { PST_TYPE_TIMESTAMP_TZ, .scale = PST_UNIT_MICRO }, PST_PG_WIRE_TIMESTAMP },
  { 1186, { PST_TYPE_INTERVAL }, PST_PG_WIRE_INTERVAL },
  { 2950, { PST_TYPE_UUID }, PST_PG_WIRE_UUID },
  { 3802, { PST_TYPE_JSON }, PST_PG_WIRE_JSONB },
};

static PstPgWire
map_numeric (gint32 modifier, PstType *type)
{
  static const PstPgWire by_storage[] = {
    [PST_STORAGE_32] = PST_PG_WIRE_DECIMAL_32,
    [PST_STORAGE_64] = PST_PG_WIRE_DECIMAL_64,
    [PST_STORAGE_128] = PST_PG_WIRE_DECIMAL_128,
  };
  gint32 precision = (modifier - MODIFIER_BIAS) >> 16;
  /* Eleven bits with a sign: numeric(3,-2) holds hundreds up to 99900, and numeric(2,5) up to 0.00099. */
  gint32 scale = (((modifier - MODIFIER_BIAS) & 0x7FF) ^ 0x400) - 0x400;
  gint32 n_digits = scale < 0 ? precision - scale : MAX (precision, scale);

  if (modifier < MODIFIER_BIAS || n_digits > PST_DECIMAL_MAX_PRECISION)
    return PST_PG_WIRE_NUMERIC_TEXT;
  *type = pst_type_decimal (n_digits, MAX (scale, 0));
  return by_storage[pst_type_get_storage (*type)];
}

PstPgColumn
pst_pg_type_map (const PstPgBaseType *base, const PstPgTypeOptions *options, PstField *field)
{
  for (gsize i = 0; i < G_N_ELEMENTS (built_in); i++)
    if (built_in[i].oid == base->oid)
      {
        field->type = built_in[i].type;
        if (built_in[i].has_octet_length && base->modifier > MODIFIER_BIAS)
          field->max_length = base->modifier - MODIFIER_BIAS;
        return (PstPgColumn){ .wire = built_in[i].wire, .has_octet_length = built_in[i].has_octet_length };
      }

  if (base->oid == OID_MONEY)
    {
      field->type = pst_type_decimal (MONEY_DIGITS, options->money_scale);
      return (PstPgColumn){ .wire = PST_PG_WIRE_MONEY };
    }

  field->type = pst_type (PST_TYPE_TEXT);
  if (base->oid == OID_NUMERIC)
    return (PstPgColumn){ .wire = map_numeric (options->target_is_text ? -1 : base->modifier, &field->type) };
  /* The binary form of an enum is its label. */
  if (base->is_enum)
    return (PstPgColumn){ .wire = PST_PG_WIRE_BYTES };
  return (PstPgColumn){ .wire = PST_PG_WIRE_BYTES,
                        .fetch = base->has_text_cast ? PST_PG_FETCH_OUTPUT : PST_PG_FETCH_CAST };
}

void
pst_pg_column_append_fetch (const PstPgColumn *column, const char *reference, GString *sql)
{
  switch (column->fetch)
    {
    case PST_PG_FETCH_BINARY:
      g_string_append (sql, reference);
      break;
    case PST_PG_FETCH_CAST:
      g_string_append_printf (sql, "%s::pg_catalog.text", reference);
      break;
    case PST_PG_FETCH_OUTPUT:
      /* IS NULL would also hold for a record of NULLs. */
      g_string_append_printf (sql, "CASE pg_catalog.num_nulls(%s) WHEN 0 THEN pg_catalog.concat(%s) END",
                              reference, reference);
      break;
    }
}

/* Neither form fetches a large value from the TOAST table. What one that is
 * stored in binary and perhaps compressed comes to as text can only be guessed. */
void
pst_pg_column_append_size (const PstPgColumn *column, const char *reference, GString *sql)
{
  if (column->has_octet_length)
    g_string_append_printf (sql, "pg_catalog.octet_length(%s)", reference);
  else
    g_string_append_printf (sql,
                            "CASE WHEN pg_catalog.pg_column_size(%s) < 8192"
                            " THEN pg_catalog.octet_length(%s::pg_catalog.text)"
                            " ELSE 3 * pg_catalog.pg_column_size(%s)::pg_catalog.int8 END",
                            reference, reference, reference);
}
