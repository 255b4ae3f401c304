rosbag2_bagfile_information:
  version: 9
  storage_identifier: mcap
  starting_time: {nanoseconds_since_epoch: 33333333}
  duration: {nanoseconds: 7433333334}
  message_count: 1887
  topics_with_message_count:
    - topic_metadata:
        name: "/sim/config"
        type: std_msgs/msg/String
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 1
    - topic_metadata:
        name: "/sim/arms"
        type: beluga_mab/msg/Arms
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 1
    - topic_metadata:
        name: "/sim/belief"
        type: beluga_mab/msg/Belief
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 4
    - topic_metadata:
        name: "/sim/beluga1/truth"
        type: nav_msgs/msg/Odometry
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 10, reliability: reliable, durability: volatile, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 224
    - topic_metadata:
        name: "/sim/beluga1/sighting"
        type: beluga_mab/msg/Sighting
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 10, reliability: reliable, durability: volatile, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 896
    - topic_metadata:
        name: "/diagnostics"
        type: diagnostic_msgs/msg/DiagnosticArray
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 10, reliability: reliable, durability: volatile, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 9
    - topic_metadata:
        name: "/sim/beluga1/command"
        type: beluga_mab/msg/Command
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 10, reliability: reliable, durability: volatile, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 225
    - topic_metadata:
        name: "/sim/status"
        type: beluga_mab/msg/Status
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 40
    - topic_metadata:
        name: "/sim/beluga1/height"
        type: beluga_mab/msg/Height
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 10, reliability: reliable, durability: volatile, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 222
    - topic_metadata:
        name: "/sim/beluga1/odometry"
        type: nav_msgs/msg/Odometry
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 10, reliability: reliable, durability: volatile, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 222
    - topic_metadata:
        name: "/sim/beluga1/progress"
        type: beluga_mab/msg/Progress
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 32
    - topic_metadata:
        name: "/sim/events"
        type: beluga_mab/msg/Event
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_all, depth: 10, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 2
    - topic_metadata:
        name: "/sim/beluga1/waypoint"
        type: beluga_mab/msg/Waypoint
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 3
    - topic_metadata:
        name: "/sim/beluga1/reading"
        type: beluga_mab/msg/Sample
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_last, depth: 1, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 3
    - topic_metadata:
        name: "/sim/samples"
        type: beluga_mab/msg/Sample
        serialization_format: cdr
        offered_qos_profiles: [{history: keep_all, depth: 10, reliability: reliable, durability: transient_local, deadline: {sec: 9223372036, nsec: 854775807}, lifespan: {sec: 9223372036, nsec: 854775807}, liveliness: automatic, liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}, avoid_ros_namespace_conventions: false}]
        type_description_hash: ""
      message_count: 3
  compression_format: ""
  compression_mode: ""
  relative_file_paths: ["bag_0.mcap"]
  files:
    - path: "bag_0.mcap"
      starting_time: {nanoseconds_since_epoch: 33333333}
      duration: {nanoseconds: 7433333334}
      message_count: 1887
  custom_data: ~
  ros_distro: jazzy
