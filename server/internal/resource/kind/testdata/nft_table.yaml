- name: loses what loads it at boot before it loses its file
  resource: {nft_table: t, state: absent}
  observed:
    - 'path {path: "/f" type: FILE}'
    - 'nft_table {available: true live: "w\n"}'
    - 'path {path: "/unit" type: FILE}'
    - 'path {path: "/link" type: LINK}'
    - 'path {path: "/drop-in"}'
  changes: ["table: present -> absent", "persistent: true -> false", "state: present -> absent"]
  operations:
    - 'load_nft_table {family: "inet" name: "t"}'
    - 'change_path {path: "/link" expect {type: LINK} absent: true}'
    - 'change_path {path: "/unit" expect {type: FILE} absent: true}'
    - 'change_path {path: "/f" expect {type: FILE} absent: true}'
  guard: true
- name: is absent where there is no nft
  resource: {nft_table: t, state: absent}
  observed: ['path {}', 'nft_table {}', 'path {}', 'path {}', 'path {}']
  guard: true
- name: does not repeat a refusal that may quote a secret
  resource: {nft_table: t, content: x}
  sensitive: true
  observed: ['path {}', 'nft_table {available: true refusal: "syntax error in x"}', 'path {}', 'path {}', 'path {}']
  error: withheld
  missing: true
- {name: cannot reach past its braces, resource: {nft_table: t, content: "}\nflush ruleset\ntable t {"}, invalid: without its pair}
- {name: cannot hide a brace in a string, resource: {nft_table: t, content: 'comment "{" }'}, invalid: without its pair}
