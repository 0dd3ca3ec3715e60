// A driver of two devices that do not exist, for the tests on real nodes. It prepares a claim by writing the
// names of its devices to a file that is named after the claim's pod.
//
// Its arguments are the node's name and the kubelet's directory.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	resource "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	plugin "k8s.io/dynamic-resource-allocation/kubeletplugin"
	"k8s.io/dynamic-resource-allocation/resourceslice"
)

const name = "e2e.example.com"

type driver struct{ folder string }

func main() {
	ctx, node, kubelet := context.Background(), os.Args[1], os.Args[2]
	folder := filepath.Join(kubelet, "plugins", "e2e")
	config, err := rest.InClusterConfig()
	check(err)
	helper, err := plugin.Start(ctx, driver{folder},
		plugin.DriverName(name), plugin.NodeName(node), plugin.KubeClient(kubernetes.NewForConfigOrDie(config)),
		plugin.RegistrarDirectoryPath(filepath.Join(kubelet, "plugins_registry")),
		plugin.PluginDataDirectoryPath(folder), plugin.HealthService(false))
	check(err)
	slices := []resourceslice.Slice{{Devices: []resource.Device{{Name: "left"}, {Name: "right"}}}}
	check(helper.PublishResources(ctx, resourceslice.DriverResources{Pools: map[string]resourceslice.Pool{node: {Slices: slices}}}))
	select {}
}

func (d driver) PrepareResourceClaims(_ context.Context, claims []*resource.ResourceClaim) (map[types.UID]plugin.PrepareResult, error) {
	results := map[types.UID]plugin.PrepareResult{}
	for _, claim := range claims {
		var names []string
		for _, result := range claim.Status.Allocation.Devices.Results {
			names = append(names, result.Device)
		}
		file := filepath.Join(d.folder, claim.Status.ReservedFor[0].Name)
		results[claim.UID] = plugin.PrepareResult{Err: os.WriteFile(file, []byte(strings.Join(names, " ")), 0o644)}
	}
	return results, nil
}

func (driver) UnprepareResourceClaims(_ context.Context, claims []plugin.NamespacedObject) (map[types.UID]error, error) {
	results := map[types.UID]error{}
	for _, claim := range claims {
		results[claim.UID] = nil
	}
	return results, nil
}

func (driver) HandleError(_ context.Context, err error, message string) { log.Println(message, err) }

func (driver) WatchHealthStatus(context.Context, chan<- plugin.DeviceHealthReport) error { return nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
