executable('discard-copy', 'discard-copy.c', dependencies: [base_dep, dependency('libpq')])
executable('discard-odbc', 'discard-odbc.c', dependencies: [base_dep, dependency('odbc')])
