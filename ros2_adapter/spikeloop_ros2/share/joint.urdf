<?xml version="1.0"?>
<!-- The default recipe's joint. At zero the arm points down, and positive swings it towards +x. -->
<robot name="spikeloop_joint">
  <material name="fixed"><color rgba="0.45 0.45 0.5 1"/></material>
  <material name="body"><color rgba="0.2 0.45 0.8 1"/></material>

  <link name="base_link">
    <visual>
      <origin rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.01" length="0.03"/></geometry>
      <material name="fixed"/>
    </visual>
  </link>

  <joint name="hinge" type="revolute">
    <parent link="base_link"/>
    <child link="arm"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0.5707963" upper="2.5707963" effort="0.8" velocity="40"/>
    <dynamics damping="0.02"/>
  </joint>

  <link name="arm">
    <visual>
      <origin xyz="0 0 -0.1"/>
      <geometry><cylinder radius="0.005" length="0.2"/></geometry>
      <material name="body"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.2"/>
      <geometry><sphere radius="0.0125"/></geometry>
      <material name="body"/>
    </visual>
    <inertial>
      <origin xyz="0 0 -0.2"/>
      <mass value="0.002"/>
      <inertia ixx="0.005" ixy="0" ixz="0" iyy="0.005" iyz="0" izz="0.005"/>
    </inertial>
  </link>
</robot>
