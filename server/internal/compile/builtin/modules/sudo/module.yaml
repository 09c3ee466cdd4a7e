description: Grants sudo rights, in one file under /etc/sudoers.d.
config:
  type: object
  properties:
    defaults:
      description: One sudoers option each, such as `use_pty`, `!lecture` or `env_keep += "EDITOR"`; or a whole line, such as `Defaults:deploy !requiretty`.
      type: array
      default: []
      items:
        description: One option, as `flag`, `!flag` or `name=value`, or a line that starts with `Defaults`. Put double quotes around a value with spaces or commas.
        type: string
        pattern: '^((!?[a-z_]+|[a-z_]+ *[+-]?= *("[^"\\\x00-\x1f]*"|[^"\\,# \x00-\x1f]+))|Defaults([:@>!][^, \x00-\x1f]+(, *[^, \x00-\x1f]+)*)? +(!?[a-z_]+|[a-z_]+ *[+-]?= *("[^"\\\x00-\x1f]*"|[^"\\,# \x00-\x1f]+))(, *(!?[a-z_]+|[a-z_]+ *[+-]?= *("[^"\\\x00-\x1f]*"|[^"\\,# \x00-\x1f]+)))*)\n?$'
    rules:
      description: Who may run what. Where several rules match, the last counts.
      type: array
      default: []
      items:
        type: object
        required: [name, commands]
        properties:
          name:
            description: The rule's name, on one line.
            type: string
            pattern: '^[^\\\x00-\x1f]+$'
          users:
            description: The users it applies to.
            type: array
            items: {$ref: '#/$defs/account'}
            default: []
          groups:
            description: The groups whose members it applies to.
            type: array
            items: {$ref: '#/$defs/account'}
            default: []
          runas:
            description: The users they may act as, as `USER`, `%GROUP`, `USER:GROUP`, `:GROUP` or with `ALL`. Left out, root.
            type: array
            items:
              description: A user, a user and a group as `USER:GROUP`, or `:GROUP`.
              type: string
              pattern: '^(%?([A-Za-z0-9_][A-Za-z0-9_.@$ \\-]*|#[0-9]+)|(%?([A-Za-z0-9_][A-Za-z0-9_.@$ \\-]*|#[0-9]+))?:([A-Za-z0-9_][A-Za-z0-9_.@$ \\-]*|#[0-9]+))$'
          commands:
            description: '`ALL`, or one absolute path or `sudoedit` with any arguments, wildcards and regular expressions. A leading `!` forbids it.'
            type: array
            minItems: 1
            items:
              description: '`ALL`, or one command on one line, with its absolute path.'
              type: string
              pattern: '^!?(ALL|([/^]|sudoedit )[^\x00-\x1f]*)\n?$'
          nopasswd: {description: Ask for no password., type: boolean, default: false}
          setenv: {description: Let them keep or set environment variables., type: boolean, default: false}
          noexec: {description: Keep the commands from starting other programs., type: boolean, default: false}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    account:
      description: The name of one user or group, or its number after a `#`.
      type: string
      pattern: '^([A-Za-z0-9_][A-Za-z0-9_.@$ \\-]*|#[0-9]+)$'
