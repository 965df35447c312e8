<!-- The rotary joint. Zero points down, and the arm's frame is at its tip, with x along the arm. -->
<mujoco model="joint">
  <compiler angle="radian"/>
  <option timestep="0.001">
    <flag contact="disable"/>
  </option>
  <worldbody>
    <geom type="cylinder" fromto="0 -0.012 0  0 0.012 0" size="0.01"/>
    <body name="arm" pos="0.2 0 0">
      <joint name="hinge" pos="-0.2 0 0" axis="0 -1 0" damping="0.02" stiffness="0.02"
             armature="0.005" ref="1.5707963267948966" springref="1.5707963267948966"
             range="0.5707963267948966 2.5707963267948966"/>
      <inertial pos="0 0 0" mass="0.002" diaginertia="1e-12 1e-12 1e-12"/>
      <geom type="capsule" fromto="-0.2 0 0  0 0 0" size="0.005"/>
      <geom type="sphere" size="0.0125"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="hinge" joint="hinge"/>
  </actuator>
</mujoco>
