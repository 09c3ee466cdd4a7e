description: Adds package repositories and their signing keys.
config:
  type: object
  properties:
    apt:
      description: Repositories for the debian family. Other nodes ignore them.
      type: array
      default: []
      items:
        type: object
        required: [name, uris, suites]
        standsAloneWith: [uris]
        properties:
          name: {$ref: '#/$defs/name'}
          uris:
            description: Where it is.
            $ref: '#/$defs/words'
          suites:
            description: Its suites, such as `bookworm`, or `./` for a flat repository.
            $ref: '#/$defs/words'
          components:
            description: Its components, such as `main`. A flat repository has none.
            $ref: '#/$defs/words'
          architectures:
            description: Fetch only these architectures.
            $ref: '#/$defs/words'
          types:
            description: Binary packages, sources or both.
            type: array
            items: {type: string, enum: [deb, deb-src]}
            default: [deb]
          key: {$ref: '#/$defs/key'}
          signed_by:
            description: The absolute path of a keyring on the node, in place of `key`.
            type: string
            pattern: '^/[^ \x00-\x1f]+$'
          trusted: {description: Use it without checking signatures., type: boolean, default: false}
          enabled: {description: Whether apt uses it., type: boolean, default: true}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    dnf:
      description: Repositories for the redhat family. Other nodes ignore them.
      type: array
      default: []
      items:
        type: object
        required: [name]
        properties:
          name: {$ref: '#/$defs/name'}
          description:
            description: Its title, on one line.
            type: string
            pattern: '^[^\x00-\x1f]+$'
          baseurl:
            description: Where it is. It needs this, `metalink` or `mirrorlist`.
            $ref: '#/$defs/words'
          metalink:
            description: The URL of a metalink file.
            $ref: '#/$defs/word'
          mirrorlist:
            description: The URL of a list of mirrors.
            $ref: '#/$defs/word'
          key: {$ref: '#/$defs/key'}
          gpgkey:
            description: The URLs of signing keys, which the node fetches.
            $ref: '#/$defs/words'
          gpgcheck: {description: Check the packages' signatures., type: boolean, default: true}
          priority: {description: 'Its priority: the lowest number wins.', type: integer, minimum: 1}
          enabled: {description: Whether dnf uses it., type: boolean, default: true}
          guard: {description: The module's `guard` for this entry alone., type: boolean}
    guard: {description: 'Yes confirms each change at once, and no leaves it [unguarded](runs.md#the-guard).', type: boolean}
  $defs:
    name:
      description: A name of letters, digits, `.`, `-` and `_`.
      type: string
      pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]*$'
    key:
      description: The text of its public signing key, ASCII-armoured.
      type: string
      pattern: '^\s*-----BEGIN PGP PUBLIC KEY BLOCK-----'
    word:
      description: One word, without spaces.
      type: string
      pattern: '^[^ \x00-\x1f]+$'
    words:
      type: array
      minItems: 1
      items: {$ref: '#/$defs/word'}
