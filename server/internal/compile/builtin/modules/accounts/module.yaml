description: Manages local users and groups, and the users' SSH keys.
independent: true
config:
  type: object
  properties:
    groups:
      description: Local groups.
      type: array
      default: []
      items:
        type: object
        required: [name]
        properties:
          name: {description: "The group's name, without spaces, `:`, `,` or `/`.", type: string, pattern: '^[^\s:,/]+$'}
          gid: {description: Its number., type: integer, minimum: 0}
          system: {description: Give a new group a number from the system range., type: boolean}
          state: {description: Whether it exists., type: string, enum: [present, absent], default: present}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    users:
      description: Local users. What an item leaves out is left as it is.
      type: array
      default: []
      items:
        type: object
        required: [name]
        properties:
          name: {description: "The login name, without spaces, `:`, `,` or `/`.", type: string, pattern: '^[^\s:,/]+$'}
          uid: {description: The user's number., type: integer, minimum: 0}
          group: {description: The primary group., type: string}
          groups:
            description: Other groups to be in.
            type: array
            items: {type: string}
          exclusive_groups: {description: Leave every group that is not in `groups`., type: boolean}
          shell: {description: The login shell., type: string}
          home: {description: The home directory., type: string}
          create_home: {description: 'Yes makes the home if it is missing, and no never does. Left out, a new user gets one, unless it is a system account.', type: boolean}
          comment: {description: The full name., type: string}
          system: {description: Create it as a system account., type: boolean}
          password_hash:
            description: A hash as in /etc/shadow, best given as a secret. `*` allows no password.
            type: string
          password_min_days: {description: The days that must pass between two changes of password., type: integer, minimum: -1, maximum: 99999}
          password_max_days: {description: The days that a password lasts. -1 is for ever., type: integer, minimum: -1, maximum: 99999}
          password_warn_days: {description: The days of warning before it expires., type: integer, minimum: -1, maximum: 99999}
          password_inactive_days: {description: The days for which an expired password can still be changed. -1 is for ever., type: integer, minimum: -1, maximum: 99999}
          expires: {description: 'The day from which the account cannot be used, as `2030-12-31`, or `never`.', type: string, pattern: '^(\d{4}-\d\d-\d\d|never)$'}
          ssh_keys:
            description: The lines of `~/.ssh/authorized_keys`, with any options. Every other key is removed.
            type: array
            items: {type: string}
          state:
            description: '`absent` ends the user''s processes and removes the account. The home stays.'
            type: string
            enum: [present, absent]
            default: present
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
