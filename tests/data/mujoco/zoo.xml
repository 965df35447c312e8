<!-- One of each kind of actuator, each on a joint of its own, and two things that fall. -->
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.00025"/>
  <default>
    <geom size="0.05"/>
    <joint damping="0.5" stiffness="2" armature="0.02"/>
  </default>
  <worldbody>
    <geom type="plane" size="5 5 1"/>
    <site name="anchor" pos="3.5 0 1"/>
    <body name="geared" pos="0 0 1"><joint name="geared"/><geom type="box" size=".1 .05 .02"/></body>
    <body name="servo" pos="1 0 1"><joint name="servo" stiffness="0"/><geom/></body>
    <body name="wheel" pos="2 0 1"><joint name="wheel" stiffness="0" damping="0"/><geom/></body>
    <body name="pulled" pos="3 0 1">
      <joint name="pulled" type="slide" axis="1 0 0" stiffness="20" damping="8"/>
      <geom/><site name="eyelet"/>
    </body>
    <body name="flexed" pos="4 0 1">
      <joint name="flexed" range="-1 1"/><geom type="cylinder" size=".05 .1"/>
    </body>
    <body name="ball" pos="0 1 0.1"><freejoint/><geom mass="2" condim="1" priority="1"/></body>
    <body name="crate" pos="1 1 0.2" euler="0.3 0.2 0">
      <freejoint/><geom type="box" size=".1 .1 .05" pos=".05 0 0" mass="3"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="cable"><site site="anchor"/><site site="eyelet"/></spatial>
  </tendon>
  <actuator>
    <motor name="geared" joint="geared" gear="-10" ctrlrange="-0.05 0.2"/>
    <position name="servo" joint="servo" kp="5" gear="2"/>
    <velocity name="wheel" joint="wheel" kv="1" gear="3"/>
    <motor name="cable" tendon="cable" gear="4"/>
    <muscle name="muscle" joint="flexed" force="1" lengthrange="-1 1"/>
  </actuator>
  <keyframe>
    <key name="wound" qpos="0.1 0.2 0 0 0" ctrl="0 0.8 0 0 0"/>
  </keyframe>
</mujoco>
