description: Manages files, directories, trees, links, archives and single lines.
independent: true
config:
  type: object
  properties:
    directories:
      description: Directories by absolute path.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        properties:
          owner: {$ref: '#/$defs/owner'}
          group: {$ref: '#/$defs/group'}
          mode: {$ref: '#/$defs/mode'}
          deep: {description: 'Give the owner, group and mode to [all that it holds](kinds.md#directory) too.', type: boolean}
          file_mode: {$ref: '#/$defs/file_mode'}
          purge: {description: Remove the entries that Suil does not manage., type: boolean}
          recursive: {description: Let `purge` and `absent` remove directories that are not empty., type: boolean}
          allow_loss: {$ref: '#/$defs/allow_loss'}
          state: {$ref: '#/$defs/state'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    archives:
      description: Archives by the absolute path of the directory that they are unpacked into.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        properties:
          source: {$ref: '#/$defs/source'}
          url: {$ref: '#/$defs/url'}
          sha256: {$ref: '#/$defs/sha256'}
          strip: {description: How many leading parts to drop from each member's name., type: integer, minimum: 0}
          allow_loss: {$ref: '#/$defs/allow_loss'}
          exclude: {$ref: '#/$defs/exclude'}
          owner: {$ref: '#/$defs/owner'}
          group: {$ref: '#/$defs/group'}
          notify: {$ref: '#/$defs/notify'}
          reload: {$ref: '#/$defs/reload'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    trees:
      description: Folders of the site, by the absolute path of the directory that they are [copied](kinds.md#tree) into.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        required: [source]
        properties:
          source: {description: A folder in the site's `files/`., type: string}
          purge: {description: 'Remove what the source lacks, unless it is excluded or Suil manages it.', type: boolean}
          allow_loss: {$ref: '#/$defs/allow_loss'}
          exclude: {$ref: '#/$defs/exclude'}
          owner: {$ref: '#/$defs/owner'}
          group: {$ref: '#/$defs/group'}
          file_mode: {$ref: '#/$defs/file_mode'}
          dir_mode: {description: 'The [mode](kinds.md#modes) of its directories, and its own.', type: string, format: mode}
          validate_set:
            description: A program and its arguments, which must accept the installed files. Otherwise they are all restored.
            type: array
            items: {type: string}
          notify: {$ref: '#/$defs/notify'}
          reload: {$ref: '#/$defs/reload'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    files:
      description: Files by absolute path. Each has one of `content`, `source`, `template` and `url`, or else only has to exist.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        properties:
          content: {description: The text that it holds., type: string}
          source: {$ref: '#/$defs/source'}
          template:
            description: A Jinja template in the site's `templates/`. It sees `node` and `vars`.
            type: string
          vars:
            description: Values for the template, over the node's own `vars`.
            type: object
            additionalProperties: true
            default: {}
          url: {$ref: '#/$defs/url'}
          sha256: {$ref: '#/$defs/sha256'}
          owner: {$ref: '#/$defs/owner'}
          group: {$ref: '#/$defs/group'}
          mode: {$ref: '#/$defs/mode'}
          replace: {description: No writes the content only if the file is missing., type: boolean}
          allow_loss: {$ref: '#/$defs/allow_loss'}
          validate:
            description: A program and its arguments, which must accept the new content. `%s` stands for a file that holds it.
            type: array
            items: {type: string}
          validate_reads:
            description: The only paths that `validate` depends on, often none. A plan then [fails on a refusal](kinds.md#what-fails-a-plan) whatever else changes.
            type: array
            items: {type: string}
          follow: {description: 'If the path is a link: yes writes through it, no replaces it.', type: boolean}
          sensitive: {description: "True withholds its content, and false says that it holds no secret.", type: boolean}
          notify: {$ref: '#/$defs/notify'}
          reload: {$ref: '#/$defs/reload'}
          state: {$ref: '#/$defs/state'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    links:
      description: Symbolic links by absolute path.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        properties:
          target: {description: What it leads to., type: string}
          allow_loss: {$ref: '#/$defs/allow_loss'}
          notify: {$ref: '#/$defs/notify'}
          reload: {$ref: '#/$defs/reload'}
          state: {$ref: '#/$defs/state'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    lines:
      description: Single lines in files that are otherwise someone else's.
      type: array
      default: []
      items:
        type: object
        required: [name, path]
        properties:
          name: {description: A name for the edit., type: string}
          path: {description: The file., type: string}
          line: {description: The line., type: string}
          match:
            description: A regular expression for the line to replace or remove. If none matches, `line` is added.
            type: string
          insert_after: {description: A regular expression. A line that is added goes after the last that matches., type: string}
          insert_before: {description: 'A regular expression. A line that is added goes before the last that matches, or first for `BOF`.', type: string}
          backrefs: {description: 'Whether `line` refers to the [groups](kinds.md#line) of `match`, as with `\1`.', type: boolean}
          notify: {$ref: '#/$defs/notify'}
          reload: {$ref: '#/$defs/reload'}
          state: {$ref: '#/$defs/state'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    permissions:
      description: Owners and modes by absolute path, for files and directories that are left alone if they do not exist.
      type: object
      default: {}
      propertyNames: {$ref: '#/$defs/path'}
      additionalProperties:
        type: object
        properties:
          owner: {$ref: '#/$defs/owner'}
          group: {$ref: '#/$defs/group'}
          mode: {$ref: '#/$defs/mode'}
          follow: {description: Go through a link at the path., type: boolean}
          notify: {$ref: '#/$defs/notify'}
          reload: {$ref: '#/$defs/reload'}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    path: {pattern: '^/'}
    owner: {description: The user who owns it., type: string}
    group: {description: The group that owns it., type: string}
    mode:
      description: Its [mode](kinds.md#modes), such as `0640` or `go-w`.
      type: string
      format: mode
    file_mode: {description: 'The [mode](kinds.md#modes) of the files in it.', type: string, format: mode}
    exclude:
      description: '[Patterns](kinds.md#patterns) for paths inside it that are left alone.'
      type: array
      items: {type: string}
    allow_loss: {description: 'Go ahead even where the old content is too large to keep as an [original](removing.md#originals).', type: boolean}
    source: {description: A file in the site's `files/`., type: string}
    url: {description: Where the server fetches it. It needs `sha256`., type: string}
    sha256: {description: The SHA-256 of what `url` serves., type: string}
    notify:
      description: Services to restart when it changes. Some module of the node must declare them.
      type: array
      items: {type: string}
      default: []
    reload:
      description: Services to reload when it changes. Some module of the node must declare them.
      type: array
      items: {type: string}
      default: []
    state: {description: Whether it exists., type: string, enum: [present, absent], default: present}
