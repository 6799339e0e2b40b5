<?xml version="1.0"?>
<InterfaceView version="1.0" asn1file="downlink.asn">
  <Function name="Sensor" language="SDL">
    <Provided_Interface name="measure" kind="Cyclic" period="100"/>
    <Required_Interface name="append" kind="Protected">
      <Input_Parameter name="item" type="Sample"/>
      <Output_Parameter name="stored" type="Flag"/>
    </Required_Interface>
  </Function>
  <Function name="Store" language="SDL">
    <Provided_Interface name="append" kind="Protected">
      <Input_Parameter name="item" type="Sample"/>
      <Output_Parameter name="stored" type="Flag"/>
    </Provided_Interface>
    <Provided_Interface name="take" kind="Protected">
      <Output_Parameter name="item" type="Sample"/>
      <Output_Parameter name="found" type="Flag"/>
    </Provided_Interface>
  </Function>
  <Function name="Transmitter" language="SDL">
    <Provided_Interface name="poll" kind="Cyclic" period="100"/>
    <Provided_Interface name="ack" kind="Sporadic" queue_size="1">
      <Input_Parameter name="parity" type="Flag"/>
    </Provided_Interface>
    <Required_Interface name="take" kind="Protected">
      <Output_Parameter name="item" type="Sample"/>
      <Output_Parameter name="found" type="Flag"/>
    </Required_Interface>
    <Required_Interface name="send_frame" kind="Sporadic">
      <Input_Parameter name="p" type="Packet"/>
    </Required_Interface>
  </Function>
  <Function name="Radio" language="SDL">
    <Provided_Interface name="send_frame" kind="Sporadic" queue_size="1">
      <Input_Parameter name="p" type="Packet"/>
    </Provided_Interface>
    <Provided_Interface name="send_ack" kind="Sporadic" queue_size="1">
      <Input_Parameter name="parity" type="Flag"/>
    </Provided_Interface>
    <Required_Interface name="frame" kind="Sporadic">
      <Input_Parameter name="p" type="Packet"/>
    </Required_Interface>
    <Required_Interface name="ack" kind="Sporadic">
      <Input_Parameter name="parity" type="Flag"/>
    </Required_Interface>
  </Function>
  <Function name="Receiver" language="SDL">
    <Provided_Interface name="frame" kind="Sporadic" queue_size="1">
      <Input_Parameter name="p" type="Packet"/>
    </Provided_Interface>
    <Required_Interface name="send_ack" kind="Sporadic">
      <Input_Parameter name="parity" type="Flag"/>
    </Required_Interface>
    <Required_Interface name="show" kind="Sporadic">
      <Input_Parameter name="item" type="Sample"/>
    </Required_Interface>
  </Function>
  <Function name="Console" language="GUI">
    <Provided_Interface name="show" kind="Sporadic" queue_size="1">
      <Input_Parameter name="item" type="Sample"/>
    </Provided_Interface>
  </Function>
  <Connection>
    <Source func_name="Sensor" ri_name="append"/>
    <Target func_name="Store" pi_name="append"/>
  </Connection>
  <Connection>
    <Source func_name="Transmitter" ri_name="take"/>
    <Target func_name="Store" pi_name="take"/>
  </Connection>
  <Connection>
    <Source func_name="Transmitter" ri_name="send_frame"/>
    <Target func_name="Radio" pi_name="send_frame"/>
  </Connection>
  <Connection>
    <Source func_name="Radio" ri_name="frame"/>
    <Target func_name="Receiver" pi_name="frame"/>
  </Connection>
  <Connection>
    <Source func_name="Radio" ri_name="ack"/>
    <Target func_name="Transmitter" pi_name="ack"/>
  </Connection>
  <Connection>
    <Source func_name="Receiver" ri_name="send_ack"/>
    <Target func_name="Radio" pi_name="send_ack"/>
  </Connection>
  <Connection>
    <Source func_name="Receiver" ri_name="show"/>
    <Target func_name="Console" pi_name="show"/>
  </Connection>
</InterfaceView>
