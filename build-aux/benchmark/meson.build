executable('discard-copy', 'discard-copy.c', dependencies: [base_dep, dependency('libpq')])
