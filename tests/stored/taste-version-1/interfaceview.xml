<InterfaceView>
  <Function name="Pump" language="SDL">
    <Provided_Interface name="run" kind="Sporadic"/>
    <Required_Interface name="running" kind="Sporadic"/>
    <Required_Interface name="dry" kind="Sporadic"/>
  </Function>
  <Function name="Panel" language="GUI">
    <Required_Interface name="run" kind="Sporadic"/>
    <Provided_Interface name="running" kind="Sporadic"/>
    <Provided_Interface name="dry" kind="Sporadic"/>
  </Function>
  <Connection><Source func_name="Panel" ri_name="run"/><Target func_name="Pump" pi_name="run"/></Connection>
  <Connection><Source func_name="Pump" ri_name="running"/><Target func_name="Panel" pi_name="running"/></Connection>
  <Connection><Source func_name="Pump" ri_name="dry"/><Target func_name="Panel" pi_name="dry"/></Connection>
</InterfaceView>
