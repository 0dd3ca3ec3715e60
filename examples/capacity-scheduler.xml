<?xml version="1.0"?>
<!-- For `bobbin import`: two departments, one of which has the GPU nodes. -->
<configuration>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default, Research</value></property>
  <property><name>yarn.scheduler.capacity.root.acl_submit_applications</name><value> </value></property>
  <property><name>yarn.scheduler.capacity.root.acl_administer_queue</name><value> ops</value></property>

  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>30</value></property>
  <property><name>yarn.scheduler.capacity.root.default.maximum-capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.default.accessible-node-labels</name><value> </value></property>
  <property><name>yarn.scheduler.capacity.root.default.acl_submit_applications</name><value>*</value></property>

  <property><name>yarn.scheduler.capacity.root.Research.capacity</name><value>70</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.queues</name><value>ad_hoc,training</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.accessible-node-labels</name><value>gpu</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.accessible-node-labels.gpu.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.acl_submit_applications</name><value> ml</value></property>

  <property><name>yarn.scheduler.capacity.root.Research.ad_hoc.capacity</name><value>25</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.ad_hoc.minimum-user-limit-percent</name><value>20</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.ad_hoc.maximum-application-lifetime</name><value>3600</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.ad_hoc.acl_submit_applications</name><value>ann</value></property>

  <property><name>yarn.scheduler.capacity.root.Research.training.capacity</name><value>75</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.training.user-limit-factor</name><value>2</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.training.accessible-node-labels.gpu.capacity</name><value>100</value></property>
  <property><name>yarn.scheduler.capacity.root.Research.training.default-node-label-expression</name><value>gpu</value></property>

  <property><name>yarn.scheduler.capacity.queue-mappings</name><value>u:ann:ad_hoc,g:ml:training</value></property>
</configuration>
