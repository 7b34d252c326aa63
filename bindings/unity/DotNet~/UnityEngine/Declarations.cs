// The parts of Unity's scripting API that the components use, so that they compile without Unity.
// Nothing here runs.
using System;

namespace UnityEngine
{
    public class Object
    {
        public string name { get; set; }
        public static T Instantiate<T>(T original, Transform parent) where T : Object => throw null;
        public static void Destroy(Object obj) => throw null;
    }

    public sealed class GameObject : Object
    {
        public GameObject(string name) => throw null;
        public Transform transform { get; }
        public bool activeSelf { get; }
        public SceneManagement.Scene scene { get; }
        public void SetActive(bool value) => throw null;
        public T AddComponent<T>() where T : Component => throw null;
        public bool TryGetComponent<T>(out T component) => throw null;
    }

    public class Component : Object
    {
        public Transform transform { get; }
        public GameObject gameObject { get; }
        public T GetComponent<T>() => throw null;
        public T[] GetComponents<T>() => throw null;
        public T GetComponentInParent<T>(bool includeInactive) => throw null;
        public bool TryGetComponent<T>(out T component) => throw null;
    }

    public class Behaviour : Component
    {
        public bool enabled { get; set; }
        public bool isActiveAndEnabled { get; }
    }

    public class MonoBehaviour : Behaviour { }

    public class Transform : Component
    {
        public Transform parent { get; }
        public int childCount { get; }
        public Vector3 position { get; set; }
        public Vector3 localPosition { get; set; }
        public Vector3 localScale { get; set; }
        public Quaternion rotation { get; set; }
        public Quaternion localRotation { get; set; }
        public Transform GetChild(int index) => throw null;
        public void SetParent(Transform parent, bool worldPositionStays) => throw null;
        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) => throw null;
    }

    public class Rigidbody : Component
    {
        public bool isKinematic { get; set; }
    }

    public sealed class Rigidbody2D : Component
    {
        public bool simulated { get; set; }
    }

    public class Renderer : Component
    {
        public Material sharedMaterial { get; set; }
        public void GetPropertyBlock(MaterialPropertyBlock properties) => throw null;
        public void SetPropertyBlock(MaterialPropertyBlock properties) => throw null;
    }

    public sealed class SpriteRenderer : Renderer
    {
        public Color color { get; set; }
    }

    public class Material : Object
    {
        public bool HasProperty(int nameID) => throw null;
        public Color GetColor(int nameID) => throw null;
    }

    public sealed class MaterialPropertyBlock
    {
        public bool HasColor(int nameID) => throw null;
        public Color GetColor(int nameID) => throw null;
        public void SetColor(int nameID, Color value) => throw null;
    }

    public sealed class Shader : Object
    {
        public static int PropertyToID(string name) => throw null;
    }

    public class Animator : Behaviour
    {
        public bool isInitialized { get; }
        public int layerCount { get; }
        public float speed { get; set; }
        public AnimatorStateInfo GetCurrentAnimatorStateInfo(int layerIndex) => throw null;
        public float GetLayerWeight(int layerIndex) => throw null;
        public void SetLayerWeight(int layerIndex, float weight) => throw null;
        public bool HasState(int layerIndex, int stateID) => throw null;
        public void Play(int stateNameHash, int layer, float normalizedTime) => throw null;
        public void Update(float deltaTime) => throw null;
    }

    public struct AnimatorStateInfo
    {
        public int fullPathHash { get; }
        public float normalizedTime { get; }
    }

    public struct Vector3
    {
        public float x, y, z;
    }

    public struct Quaternion
    {
        public float x, y, z, w;
    }

    public struct Color
    {
        public float r, g, b, a;
        public static Color white { get; }
    }

    public static class Application
    {
        public static string persistentDataPath { get; }
    }

    public static class Time
    {
        public static double timeAsDouble { get; }
        public static float unscaledDeltaTime { get; }
    }

    public static class Resources
    {
        public static T[] FindObjectsOfTypeAll<T>() where T : Object => throw null;
    }

    public static class Debug
    {
        public static void LogWarning(object message, Object context) => throw null;
    }

    public sealed class AddComponentMenu : Attribute
    {
        public AddComponentMenu(string menuName) { }
    }

    public sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) { }
    }

    public sealed class DisallowMultipleComponent : Attribute { }

    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene
    {
        public bool IsValid() => throw null;
    }
}
