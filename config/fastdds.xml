<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS drops 640x480 frames at its default sizes. Camera drivers need this profile too. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>SHM</type>
      <maxMessageSize>4194304</maxMessageSize>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="beluga_mab" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <!-- Nodes that start together miss the default five, and then wait 3 s for the next. -->
          <initialAnnouncements>
            <count>30</count>
            <period><sec>0</sec><nanosec>150000000</nanosec></period>
          </initialAnnouncements>
        </discovery_config>
      </builtin>
      <userTransports>
        <transport_id>frames</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
