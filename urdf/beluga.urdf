<?xml version="1.0"?>
<!--
  The Beluga, for display. base_link is the centroid of the hull: x is forward and z is up.

  The thruster's distance from the centre, 0.35 m, is that of the lab's model. No other size is
  published. The hull has the airfoil that the tracker assumes, 0.6 m by 0.16 m, as a row of upright
  cylinders; the outline in reports and films is drawn round those. Heights are nominal.
-->
<robot name="beluga">
  <material name="hull"><color rgba="0.92 0.18 0.78 1"/></material>
  <material name="thruster"><color rgba="0.8 0.82 0.85 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0.205 0 0"/>
      <geometry><cylinder radius="0.045" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0.17 0 0"/>
      <geometry><cylinder radius="0.066" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0.13 0 0"/>
      <geometry><cylinder radius="0.076" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0.08 0 0"/>
      <geometry><cylinder radius="0.08" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0.03 0 0"/>
      <geometry><cylinder radius="0.078" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.02 0 0"/>
      <geometry><cylinder radius="0.074" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.06 0 0"/>
      <geometry><cylinder radius="0.068" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.1 0 0"/>
      <geometry><cylinder radius="0.061" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.135 0 0"/>
      <geometry><cylinder radius="0.054" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.165 0 0"/>
      <geometry><cylinder radius="0.048" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.195 0 0"/>
      <geometry><cylinder radius="0.041" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.22 0 0"/>
      <geometry><cylinder radius="0.035" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.245 0 0"/>
      <geometry><cylinder radius="0.029" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.268 0 0"/>
      <geometry><cylinder radius="0.023" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="-0.288 0 0"/>
      <geometry><cylinder radius="0.018" length="0.15"/></geometry>
      <material name="hull"/>
    </visual>
    <visual name="tail_thruster">
      <origin xyz="-0.35 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.04" length="0.1"/></geometry>
      <material name="thruster"/>
    </visual>
    <visual name="vertical_thruster">
      <origin xyz="0 0 0.09"/>
      <geometry><cylinder radius="0.04" length="0.03"/></geometry>
      <material name="thruster"/>
    </visual>
    <collision>
      <origin xyz="-0.074 0 0"/>
      <geometry><box size="0.652 0.16 0.15"/></geometry>
    </collision>
  </link>
</robot>
