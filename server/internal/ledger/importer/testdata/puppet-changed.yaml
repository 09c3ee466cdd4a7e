--- !ruby/object:Puppet::Transaction::Report
host: h1
time: '2026-12-25T06:24:40.066717028+00:00'
configuration_version: 1798179879
transaction_uuid: e66fd68a-c224-4945-8197-4cbae6e78837
report_format: 12
puppet_version: 7.23.0
status: changed
transaction_completed: true
noop: false
noop_pending: false
environment: production
logs:
- level: notice
  message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
  source: "/Stage[main]/Main/File[/srv/peers/puppet/a]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:40.085616979+00:00'
  file: ''
  line: 1
- level: notice
  message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
  source: "/Stage[main]/Main/File[/srv/peers/puppet/b]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:40.089695478+00:00'
  file: ''
  line: 1
- level: notice
  message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
  source: "/Stage[main]/Main/File[/srv/peers/puppet/c]/ensure"
  tags:
  - notice
  - file
  - class
  time: '2026-12-25T06:24:40.093173256+00:00'
  file: ''
  line: 1
- level: notice
  message: Applied catalog in 0.03 seconds
  source: Puppet
  tags:
  - notice
  time: '2026-12-25T06:24:40.100998882+00:00'
  file:
  line:
metrics:
  resources:
    name: resources
    label: Resources
    values:
    - - total
      - Total
      - 10
    - - skipped
      - Skipped
      - 0
    - - failed
      - Failed
      - 0
    - - failed_to_restart
      - Failed to restart
      - 0
    - - restarted
      - Restarted
      - 0
    - - changed
      - Changed
      - 3
    - - out_of_sync
      - Out of sync
      - 3
    - - scheduled
      - Scheduled
      - 0
    - - corrective_change
      - Corrective change
      - 0
  time:
    name: time
    label: Time
    values:
    - - file
      - File
      - 0.016484108
    - - schedule
      - Schedule
      - 0.000253255
    - - filebucket
      - Filebucket
      - 0.000124945
    - - config_retrieval
      - Config retrieval
      - 0.153664617
    - - transaction_evaluation
      - Transaction evaluation
      - 0.02286302900006376
    - - catalog_application
      - Catalog application
      - 0.030116187000203354
    - - total
      - Total
      - 0.034616481
  changes:
    name: changes
    label: Changes
    values:
    - - total
      - Total
      - 3
  events:
    name: events
    label: Events
    values:
    - - total
      - Total
      - 3
    - - failure
      - Failure
      - 0
    - - success
      - Success
      - 3
resource_statuses:
  File[/srv/peers/puppet/a]:
    title: "/srv/peers/puppet/a"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/a]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/a]
    evaluation_time: 0.009894926
    tags:
    - file
    - class
    time: '2026-12-25T06:24:40.075939235+00:00'
    failed: false
    failed_to_restart: false
    changed: true
    out_of_sync: true
    skipped: false
    change_count: 1
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
      name: file_created
      status: success
      time: '2026-12-25T06:24:40.076547728+00:00'
      redacted:
      corrective_change: false
    corrective_change: false
  File[/srv/peers/puppet/b]:
    title: "/srv/peers/puppet/b"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/b]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/b]
    evaluation_time: 0.003529755
    tags:
    - file
    - class
    time: '2026-12-25T06:24:40.086323807+00:00'
    failed: false
    failed_to_restart: false
    changed: true
    out_of_sync: true
    skipped: false
    change_count: 1
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
      name: file_created
      status: success
      time: '2026-12-25T06:24:40.086564765+00:00'
      redacted:
      corrective_change: false
    corrective_change: false
  File[/srv/peers/puppet/c]:
    title: "/srv/peers/puppet/c"
    file: ''
    line: 1
    resource: File[/srv/peers/puppet/c]
    resource_type: File
    provider_used: posix
    containment_path:
    - Stage[main]
    - Main
    - File[/srv/peers/puppet/c]
    evaluation_time: 0.003059427
    tags:
    - file
    - class
    time: '2026-12-25T06:24:40.090235549+00:00'
    failed: false
    failed_to_restart: false
    changed: true
    out_of_sync: true
    skipped: false
    change_count: 1
    out_of_sync_count: 1
    events:
    - audited: false
      property: ensure
      previous_value: absent
      desired_value: file
      historical_value:
      message: defined content as '{sha256}ddb8b1d60e63ba4495e3c8333b55d85ef5d49a032e0eebbdeb88672571265bb1'
      name: file_created
      status: success
      time: '2026-12-25T06:24:40.090476086+00:00'
      redacted:
      corrective_change: false
    corrective_change: false
  Schedule[puppet]:
    title: puppet
    file:
    line:
    resource: Schedule[puppet]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[puppet]
    evaluation_time: 6.2092e-05
    tags:
    - schedule
    - puppet
    time: '2026-12-25T06:24:40.094361108+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[hourly]:
    title: hourly
    file:
    line:
    resource: Schedule[hourly]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[hourly]
    evaluation_time: 4.1531e-05
    tags:
    - schedule
    - hourly
    time: '2026-12-25T06:24:40.094500144+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[daily]:
    title: daily
    file:
    line:
    resource: Schedule[daily]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[daily]
    evaluation_time: 3.8287e-05
    tags:
    - schedule
    - daily
    time: '2026-12-25T06:24:40.094609556+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[weekly]:
    title: weekly
    file:
    line:
    resource: Schedule[weekly]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[weekly]
    evaluation_time: 3.5903e-05
    tags:
    - schedule
    - weekly
    time: '2026-12-25T06:24:40.094711187+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[monthly]:
    title: monthly
    file:
    line:
    resource: Schedule[monthly]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[monthly]
    evaluation_time: 3.7846e-05
    tags:
    - schedule
    - monthly
    time: '2026-12-25T06:24:40.094809593+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Schedule[never]:
    title: never
    file:
    line:
    resource: Schedule[never]
    resource_type: Schedule
    provider_used:
    containment_path:
    - Schedule[never]
    evaluation_time: 3.7596e-05
    tags:
    - schedule
    - never
    time: '2026-12-25T06:24:40.094907618+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
  Filebucket[puppet]:
    title: puppet
    file:
    line:
    resource: Filebucket[puppet]
    resource_type: Filebucket
    provider_used:
    containment_path:
    - Filebucket[puppet]
    evaluation_time: 0.000124945
    tags:
    - filebucket
    - puppet
    time: '2026-12-25T06:24:40.095054166+00:00'
    failed: false
    failed_to_restart: false
    changed: false
    out_of_sync: false
    skipped: false
    change_count: 0
    out_of_sync_count: 0
    events: []
    corrective_change: false
corrective_change: false
catalog_uuid: 020ec121-91c4-4559-8524-34681c5edf01
cached_catalog_status: not_used
