/* What follows SET at the start of a session, whatever the server is reached through. */

#pragma once

/* The timeouts would count the time spent waiting for a slow target or source. Of
 * the server's SQL modes, only those stay that say how the user's SQL is read. */
#define PST_MY_SETTINGS \
  "time_zone = '+00:00', lc_messages = 'en_US', autocommit = 1, unique_checks = 1," \
  " sql_notes = 1, sql_select_limit = 18446744073709551615, sql_big_selects = 1," \
  " sql_safe_updates = 0, sql_auto_is_null = 0, default_storage_engine = InnoDB," \
  " net_read_timeout = 2147483, net_write_timeout = 2147483, wait_timeout = 2147483," \
  " sql_mode = CONCAT_WS(',', 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'," \
  " IF(FIND_IN_SET('ANSI_QUOTES', @@sql_mode), 'ANSI_QUOTES', NULL)," \
  " IF(FIND_IN_SET('PIPES_AS_CONCAT', @@sql_mode), 'PIPES_AS_CONCAT', NULL)," \
  " IF(FIND_IN_SET('NO_BACKSLASH_ESCAPES', @@sql_mode), 'NO_BACKSLASH_ESCAPES', NULL)," \
  " IF(FIND_IN_SET('NO_UNSIGNED_SUBTRACTION', @@sql_mode), 'NO_UNSIGNED_SUBTRACTION', NULL))"
#define PST_MY_MARIADB_SETTINGS \
  "max_error_count = 64, max_statement_time = 0, idle_transaction_timeout = 0," \
  " idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
#define PST_MY_MYSQL_SETTINGS "max_execution_time = 0"
