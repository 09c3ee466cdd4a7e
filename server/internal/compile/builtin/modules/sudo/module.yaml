description: Grants sudo rights, in one file under /etc/sudoers.d.
config:
  type: object
  properties:
    defaults:
      description: One sudoers option each, such as `use_pty`, `!lecture` or `env_keep += "EDITOR"`.
      type: array
      default: []
      items:
        description: One option, as `flag`, `!flag` or `name=value`. Put double quotes around a value with spaces or commas.
        type: string
        pattern: '^(!?[a-z_]+|[a-z_]+ *[+-]?= *("[^"\\\x00-\x1f]*"|[^"\\,# \x00-\x1f]+))$'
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
            description: The users they may act as, or `ALL`. Left out, root.
            type: array
            items: {$ref: '#/$defs/account'}
          commands:
            description: '`ALL`, or one absolute path or `sudoedit` with any arguments and wildcards. A leading `!` forbids it.'
            type: array
            minItems: 1
            items:
              description: '`ALL`, or one command on one line, with its absolute path.'
              type: string
              pattern: '^!?(ALL|(/|sudoedit )[^\x00-\x1f]*)$'
          nopasswd: {description: Ask for no password., type: boolean, default: false}
          setenv: {description: Let them keep or set environment variables., type: boolean, default: false}
          noexec: {description: Keep the commands from starting other programs., type: boolean, default: false}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    account:
      description: The name of one user or group.
      type: string
      pattern: '^[A-Za-z0-9_][A-Za-z0-9_.@$ -]*$'
